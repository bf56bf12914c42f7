"""Fits on the user's Dask cluster. It needs the `cluster` extra."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import distributions, version
from typing import TYPE_CHECKING

from core.errors import InputError
from core.progress import SILENT, Progress
from core.workers import Started, Workers

if TYPE_CHECKING:
    from distributed import Client, Future

_PATIENCE_SECONDS = 30
_POLL_SECONDS = 0.25
_PACKAGE = "campaignlens"


class Cluster(Workers):
    """Every fit is handed over at once. If a worker dies, Dask gives its fits to another."""

    def __init__(self, client: "Client") -> None:
        self._client = client
        # The data is held too, so that its id can't pass to another object.
        self._sent: dict[int, tuple[object, Future[object]]] = {}

    @property
    def at_once(self) -> int:
        return max(sum(self._client.nthreads().values()), 1)

    def start[T](
        self, work: Callable[..., T], shared: Sequence[object], *arguments: object
    ) -> Started[T]:
        future = self._client.submit(work, *map(self._once, shared), *arguments, SILENT, pure=False)

        def wait(progress: Progress) -> T:
            while True:
                progress("Fitting on the cluster")
                with suppress(TimeoutError):
                    return future.result(_POLL_SECONDS)
                _await_a_worker(self._client)

        return wait

    def _once(self, data: object) -> "Future[object]":
        if id(data) not in self._sent:
            # As a task, the scheduler keeps a copy. Scattered, it would die with its workers.
            self._sent[id(data)] = data, self._client.submit(_itself, data, pure=False)
        return self._sent[id(data)][1]


@contextmanager
def cluster_at(address: str) -> Iterator[Cluster]:
    """Connect to a scheduler. Fits that are unfinished when the block ends are dropped."""
    try:
        import dask
        import distributed
    except ImportError as error:
        message = 'A cluster needs Dask. In a clone, install it with: pip install ".[cluster]"'
        raise InputError(message) from error
    try:
        client = distributed.Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f'No Dask scheduler answers at "{address}".') from error
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        _await_a_worker(client)
        _check_versions(client)
        try:
            yield Cluster(client)
        except distributed.KilledWorker as error:
            message = "One fit has ended every worker that tried it. Give the workers more memory."
            raise InputError(message) from error


def _itself(data: object) -> object:
    return data


def _await_a_worker(client: "Client") -> None:
    try:
        client.wait_for_workers(1, _PATIENCE_SECONDS)
    except TimeoutError as error:
        raise InputError("The Dask scheduler has no workers. Start at least one.") from error


def _check_versions(client: "Client") -> None:
    wanted = version(_PACKAGE)
    # A lambda travels by value, so it also runs where the package is missing.
    found = client.run(lambda: [each.version for each in distributions(name=_PACKAGE)])
    if lacking := [worker for worker, versions in found.items() if wanted not in versions]:
        raise InputError(f"Install Campaign Lens {wanted} on the worker at {lacking[0]}.")
