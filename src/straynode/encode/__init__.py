"""Text to vectors, and search among vectors."""
