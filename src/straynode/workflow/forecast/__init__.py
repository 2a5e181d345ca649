"""What a run would do, why, and at what price, found without running it."""
