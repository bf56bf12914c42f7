"""The `campaignlens` command: the dashboard, or one of the batch commands."""

import sys
from typing import Annotated

import typer

from core.cli.app import app
from core.errors import InputError
from dashboard.report.page import report_html


@app.callback(invoke_without_command=True)
def open_dashboard(
    context: typer.Context,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="8501 if free.")] = None,
    browser: Annotated[bool, typer.Option(help="Open it in the browser.")] = True,
) -> None:
    """Open the Campaign Lens dashboard, or run one study from the command line."""
    context.obj = report_html
    if context.invoked_subcommand is None:
        from dashboard.server import serve  # The batch commands needn't load Streamlit.

        serve(port, browser)


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:
        typer.echo(str(error), err=True)
        sys.exit(2)
