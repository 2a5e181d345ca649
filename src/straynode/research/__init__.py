"""The researcher's wing: splits, metrics, the shift methods, and the papers' tables."""
