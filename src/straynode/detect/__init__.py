"""Detectors of nodes that belong to no known class."""
