"""The content-addressed store: recipes, their keys, and the jobs that fill them."""
