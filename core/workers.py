"""Where a study's independent fits are done: here, one at a time, or on a cluster."""

from collections.abc import Callable, Sequence
from functools import partial

from core.progress import Progress

type Started[T] = Callable[[Progress], T]


class Workers:
    """This process. Each fit uses every core, so none begins until its result is asked for."""

    @property
    def at_once(self) -> int:
        """How many fits can be under way together."""
        return 1

    def start[T](
        self, work: Callable[..., T], shared: Sequence[object], *arguments: object
    ) -> Started[T]:
        """Calling what this returns gives `work(*shared, *arguments, progress)`.

        `shared` is the data that many fits have in common.
        """
        return partial(work, *shared, *arguments)


LOCAL = Workers()
