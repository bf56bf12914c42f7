"""The table of commands."""

import typer

from core.cli import donors, journeys, video
from core.cli.check import check
from core.cli.study import study_command
from core.donors.job import JOB as DONORS
from core.journeys.job import JOB as JOURNEYS
from core.video.job import JOB as VIDEO

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command("donors")(study_command(DONORS, donors.describe))
app.command("journeys")(study_command(JOURNEYS, journeys.describe))
app.command("video")(study_command(VIDEO, video.describe))
app.command("check")(check)
