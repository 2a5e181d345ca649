"""The parts of the `blend` detector."""
