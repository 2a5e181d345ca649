"""A detector for a user's own graph: how it reads texts, is saved, and judges new nodes."""
