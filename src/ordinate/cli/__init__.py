"""The `ordinate` command. Nothing heavy is imported until a command runs, so that `--help` is immediate."""

from ordinate.cli.commands import main

__all__ = ["main"]
