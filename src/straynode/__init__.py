"""Find the nodes of a text-attributed graph that belong to no known class."""
