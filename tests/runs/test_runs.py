"""Real worker processes, on a small donor table."""

import errno
import json
import stat
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from filelock import FileLock

from core.donors.campaign.plan import Plan
from core.donors.job import JOB
from core.donors.settings import DonorSettings
from core.errors import InputError
from core.files.table import Source
from core.files.uploads import save_upload
from core.home import home_folder
from core.runs import control, store, worker
from core.runs.run import FORMAT, Run, State
from tests.donors.making import flat_table

QUICK = DonorSettings(models=["logistic"])
ENDLESS = DonorSettings(models=["logistic"], tune_seconds=600)


@pytest.fixture
def sources():
    yield {
        "table": Source(
            paths=(save_upload("donors.csv", flat_table().to_csv(index=False).encode()),)
        )
    }
    for run in store.list_runs():
        control.cancel(run)


@pytest.fixture
def busy_machine():
    with FileLock(home_folder("locks") / "queue.lock") as queue:
        yield queue


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def finish(run):
    wait_until(lambda: not run.status.active)
    return run.status


def stopped_run(sources):
    run = store.start_run(JOB, sources, QUICK, "first")
    control.cancel(run)
    return run


def test_a_run_from_start_to_deletion(sources, home):
    run = store.start_run(JOB, sources, QUICK, "first")
    assert finish(run).state == State.DONE
    run.rename("Spring <b>")
    reopened = store.find_run(run.id)
    assert (reopened.record.name, reopened.settings()) == ("Spring <b>", QUICK)
    assert len(reopened.result().ranking.donors) == 3000
    assert {stat.S_IMODE(folder.stat().st_mode) for folder in home.iterdir()} == {0o700}

    # A revision that is cancelled while it fits leaves the result as it was.
    revision = run.revision
    control.revise(run, ENDLESS)
    wait_until(lambda: run.status.stage.startswith("Tuning"))
    process = psutil.Process(run.status.pid)
    control.cancel(run)
    wait_until(lambda: not process.is_running())
    assert (run.status.state, run.revision, run.settings()) == (State.CANCELLED, revision, QUICK)

    run.note_upload(Source(paths=(save_upload("later.csv", b"donor_id\n00001\n"),)))
    store.delete_run(run)
    assert [path for path in home.rglob("*") if path.is_file() and path.suffix != ".lock"] == []


def test_a_killed_worker_shows_as_interrupted_and_resumes(sources):
    run = store.start_run(JOB, sources, QUICK, "first")
    wait_until(lambda: run.status.state == State.RUNNING)
    psutil.Process(run.status.pid).kill()
    assert finish(run).state == State.INTERRUPTED
    control.launch(run)
    assert finish(run).state == State.DONE


def test_a_double_click_starts_one_run(sources, busy_machine):
    with ThreadPoolExecutor() as clicks:
        runs = set(clicks.map(lambda _: store.start_run(JOB, sources, QUICK, "twice"), range(2)))
    assert len(runs) == len(store.list_runs()) == 1


def test_five_runs_queue_and_can_be_cancelled_there(sources, busy_machine):
    runs = [
        store.start_run(JOB, sources, QUICK.model_copy(update={"seed": n}), "") for n in range(5)
    ]
    assert {run.status.state for run in runs} == {State.QUEUED}
    for run in runs[2:]:
        control.cancel(run)
    busy_machine.release()

    def one_at_a_time():
        # Read twice, since one run may end and the next begin between two readings.
        states = [run.status.state for run in runs[:2] * 2]
        assert states != [State.RUNNING] * 4
        return states == [State.DONE] * 4

    wait_until(one_at_a_time)
    assert {run.status.state for run in runs[2:]} == {State.CANCELLED}


def test_bad_input_fails_with_its_message(sources, busy_machine):
    run = stopped_run(sources)
    run.sources["table"].paths[0].write_text(flat_table(50).to_csv(index=False))
    status = worker.fit(run)
    assert (status.state, status.problems[0][:12]) == (State.FAILED, "Too few rows")


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (OSError(errno.ENOSPC, "donor 00123"), "The disk is full"),
        (KeyError("donor 00123"), "KeyError"),
    ],
)
def test_a_fault_is_explained_without_the_data(sources, busy_machine, monkeypatch, error, message):
    def fail(*_):
        raise error

    run = stopped_run(sources)
    monkeypatch.setattr(Run, "write_result", fail)
    (problem,) = worker.fit(run).problems
    assert message in problem
    assert "00123" not in problem + "".join(log.read_text() for log in run.folder.glob("*.log"))


def test_damaged_and_newer_runs_say_so_and_can_be_deleted(sources, busy_machine):
    run = stopped_run(sources)
    worker.fit(run)
    next(run.folder.glob("result/answer/**/*.parquet")).write_bytes(b"")
    with pytest.raises(InputError, match="damaged"):
        run.result()
    record = run.folder / "run.json"
    newer = json.dumps(json.loads(record.read_text()) | {"format": FORMAT + 1, "novelty": 1})
    for text, message in ((newer, "newer Campaign Lens"), ("{", "damaged")):
        record.write_text(text)
        with pytest.raises(InputError, match=message):
            run.result()
    assert (store.list_runs(), store.readable_records()) == ([run], {})
    store.delete_run(run)
    assert store.list_runs() == []


@pytest.mark.parametrize("run_id", ["", "..", "../uploads", "/", "20240101-000000-abcdef", "a\0b"])
def test_an_id_from_a_url_is_not_trusted(sources, run_id):
    assert store.find_run(run_id) is None


def test_a_plan_changed_during_a_revision_is_kept(sources, busy_machine, monkeypatch):
    run = stopped_run(sources)
    worker.fit(run)
    control.revise(run, QUICK.model_copy(update={"seed": 5}))
    control.cancel(run)
    dearer = QUICK.model_copy(update={"campaign": Plan(cost_per_piece=0.9)})
    monkeypatch.setattr(worker._StatusWriter, "__call__", lambda *_: run.keep_settings(dearer))
    worker.fit(run)
    assert (run.settings().seed, run.settings().campaign.cost_per_piece) == (5, 0.9)
