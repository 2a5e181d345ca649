"""Turns a config into the artifacts that the Snakemake rules build."""
