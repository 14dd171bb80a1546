"""The `bigcomm` command, one module for each subcommand."""
