"""The subcommands, grouped by subject. `cli.program.COMMANDS` says which is where."""
