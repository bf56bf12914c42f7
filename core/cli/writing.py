"""Putting a command's files in place: private, all or none, and never over what it read."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from core.errors import InputError
from core.storage import put_in_place


@contextmanager
def outputs_for(out: Path, inputs: Iterable[Path]) -> Iterator[Path]:
    """Yield an empty folder, whose contents move into `out` only if the block completes."""
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=out) as scratch:
        draft = Path(scratch, "new")
        draft.mkdir()
        yield draft
        for path in [draft, *draft.rglob("*")]:
            path.chmod(0o700 if path.is_dir() else 0o600)
        targets = {path: out / path.relative_to(draft) for path in _pieces(draft, out)}
        for source in inputs:
            if any(target.exists() and target.samefile(source) for target in targets.values()):
                aside = draft.rename(out / f"results-{Path(scratch).name[1:]}")
                raise InputError(
                    f"A result would replace {source}, which is an input. The results are in "
                    f"{aside} instead. Next time, give --out a folder of its own."
                )
        for path, target in targets.items():
            put_in_place(path, target)


def _pieces(draft: Path, out: Path) -> Iterator[Path]:
    """A folder that `out` already has may be the user's own, so it keeps what else it holds."""
    for path in draft.iterdir():
        if (out / path.name).is_dir():
            yield from path.iterdir()
        else:
            yield path
