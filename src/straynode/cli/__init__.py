"""The `straynode` command. Each subcommand is one module, listed in `main.COMMANDS`."""
