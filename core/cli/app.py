"""The table of commands."""

import typer

from core.cli.check import check

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command("check")(check)
