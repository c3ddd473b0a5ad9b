"""The subcommands, and the runner behind `--queue`."""
