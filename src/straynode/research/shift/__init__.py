"""Classification under distribution shift: the pipelines of OOD-TAG, and `multiview`."""
