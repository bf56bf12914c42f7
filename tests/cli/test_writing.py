import errno
import stat

import pytest

from core.cli.writing import outputs_for
from core.errors import InputError


def contents(folder):
    return {str(p.relative_to(folder)): p.read_text() for p in folder.rglob("*") if p.is_file()}


def write(out, files, inputs=(), then=None):
    with outputs_for(out, inputs) as draft:
        for name, text in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_text(text)
        if then:
            raise then


def test_results_are_private_and_replace_only_earlier_results(tmp_path):
    theirs = {"notes.txt": "theirs", "model/weights.bin": "theirs"}
    write(tmp_path, theirs | {"mail.csv": "old", "model/value/trees.json": "old"})
    new = {"mail.csv": "new", "model/value/posterior.npy": "new"}

    write(tmp_path, new)

    assert contents(tmp_path) == theirs | new
    modes = [stat.S_IMODE((tmp_path / name).stat().st_mode) for name in (*new, "model/value")]
    assert modes == [0o600, 0o600, 0o700]


def test_a_failure_leaves_the_earlier_results_whole(tmp_path):
    old = {"mail.csv": "old", "scores.csv": "old"}
    write(tmp_path, old)
    with pytest.raises(OSError, match="full"):
        write(tmp_path, {"mail.csv": "new"}, then=OSError(errno.ENOSPC, "full"))
    assert contents(tmp_path) == old


def test_an_input_is_never_replaced_and_the_results_are_kept_aside(tmp_path):
    (tmp_path / "visitors.csv").write_text("theirs")
    new = {"models.csv": "new", "visitors.csv": "new"}

    with pytest.raises(InputError, match="which is an input") as caught:
        write(tmp_path, new, [tmp_path / "visitors.csv"])

    (aside,) = tmp_path.glob("results-*")
    assert ((tmp_path / "visitors.csv").read_text(), contents(aside)) == ("theirs", new)
    assert str(aside) in str(caught.value)
