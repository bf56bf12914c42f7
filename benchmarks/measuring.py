"""Running one piece of work in a fresh process, to know its own peak memory."""

import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


def isolated[T](work: Callable[..., T], *arguments: object) -> tuple[T, float]:
    """What `work(*arguments)` gives, and the process's peak memory in GB. Linux only."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, work, *arguments).result()


def timed[T](work: Callable[[], T]) -> tuple[T, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def _with_peak[T](work: Callable[..., T], *arguments: object) -> tuple[T, float]:
    value = work(*arguments)
    # getrusage would count the parent's peak too.
    kilobytes = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return value, int(kilobytes) * 1024 / 1e9
