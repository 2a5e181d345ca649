"""Graph network backbones and the one training loop."""
