"""`python -m straynode` is the `straynode` command."""

from straynode.cli.main import main

main()
