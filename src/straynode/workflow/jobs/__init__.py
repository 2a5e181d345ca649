"""What the workflow's scripts share: a job's inputs, opened as library objects."""
