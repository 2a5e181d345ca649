"""What a text says: without markup or boilerplate, as words, and as key terms."""
