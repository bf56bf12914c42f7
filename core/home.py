"""Where the user's data is kept on this machine."""

import os
from pathlib import Path

import platformdirs


def home_folder(name: str) -> Path:
    """A folder of the data directory that only its owner can enter."""
    home = os.environ.get("CAMPAIGNLENS_HOME") or platformdirs.user_data_dir("campaignlens", False)
    folder = Path(home).absolute() / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
