"""The example data and the theme, which are installed beside the code."""

from importlib.resources import files
from pathlib import Path


def asset(*parts: str) -> Path:
    """An installed file, named by its path in the repository: `asset("data", "README.md")`."""
    return Path(str(files("campaignlens_assets").joinpath(*parts)))
