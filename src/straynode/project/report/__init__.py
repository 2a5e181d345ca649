"""The review queue as files, as a page and as a few lines of text."""
