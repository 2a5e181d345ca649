"""One detector a file. `straynode.detect.task` describes what a file defines."""
