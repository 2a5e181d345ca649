"""One builder for each data set of the catalogue: `build(folder) -> Graph`."""
