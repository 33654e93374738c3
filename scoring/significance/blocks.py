"""Seeded blocks of draws, and the threads that work through them."""

import hashlib
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scoring.data import Floats
from scoring.kernels import DRAWS

_MAX_THREADS = 8
_THREAD_LIMITS = ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS")

Progress = Callable[[int, int], None]
# The entries to compare, by their indices: (couples, 2).
Couples = NDArray[np.integer[Any]]
# True where two entries exchange a value. The last axis runs over the draws.
Coins = NDArray[np.bool_]
# Coins -> the lead of each couple's first entry after the exchange, (couples, draws).
Swapper = Callable[[Coins], Floats]


@dataclass(frozen=True)
class Leads:
    """How far each couple's first entry leads its second on one figure, as observed and as drawn.

    `observed` has the shape (couples,). `draw(block)` gives (couples, DRAWS), from any thread.
    """

    observed: Floats
    draw: Callable[[int], Floats]


def swapped_leads(swap: Swapper, coins: Callable[[int], Coins]) -> Leads:
    """Return the leads under `coins(block)`.

    The observed lead goes through the same arithmetic, as a draw that swaps nothing.
    """
    nothing = np.zeros_like(coins(0)[..., :1])
    return Leads(swap(nothing)[:, 0], lambda block: swap(coins(block)))


class Steps:
    """Counts finished steps for a caller's `progress(done, total)`."""

    def __init__(self, progress: Progress | None, total: int) -> None:
        self._progress, self._done, self._total = progress, 0, total

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        if self._progress:
            self._progress(self._done, self._total)

    def finish(self) -> None:
        self.advance(self._total - self._done)


def block_count(resamples: int) -> int:
    return -(-resamples // DRAWS)


def draw_picks(seed: int, stream: int, block: int, segments: int) -> np.ndarray:
    """Draw segments with replacement: (DRAWS, segments). Each language pair has its `stream`."""
    return make_generator(seed, (0, stream), block).integers(segments, size=(DRAWS, segments))


def draw_swaps(seed: int, stream: int, block: int, shape: tuple[int, ...]) -> Coins:
    """Draw the cells that two metrics exchange in PERM-BOTH: (systems, segments, DRAWS)."""
    return draw_coins(seed, (1, stream), block, shape)


def draw_coins(seed: int, key: tuple[int, ...], block: int, shape: tuple[int, ...]) -> Coins:
    """Draw fair coins of the shape (*shape, DRAWS). `key` is as for `make_generator`."""
    return make_generator(seed, key, block).integers(2, size=(*shape, DRAWS), dtype=bool)


def named_coins(seed: int, names: Sequence[str], resamples: int) -> Callable[[int], Coins]:
    """Return block -> fair coins (names, DRAWS). A name's coins depend on it and the seed alone."""
    size = block_count(max(resamples, 1)) * DRAWS // 8
    streams = b"".join(hashlib.shake_128(f"{seed} {name}".encode()).digest(size) for name in names)
    packed = np.frombuffer(streams, np.uint8).reshape(len(names), -1, DRAWS // 8)
    return lambda block: np.unpackbits(packed[:, block], axis=1).view(bool)


def make_generator(seed: int, key: tuple[int, ...], block: int) -> np.random.Generator:
    """Return a block's generator, independent of those of all other keys and blocks.

    A key starts with its test's number: 0 is the bootstrap, 1 PERM-BOTH, 2 the segment swap,
    3 mt-metrics-eval's test, 4 the swap of system scores and 5 that of translations.
    """
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(*key, block)))


def thread_count() -> int:
    """Return how many threads CPU affinity, a container's quota and the usual variables allow."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [_MAX_THREADS, cores or 1]
    for name in _THREAD_LIMITS:
        with suppress(ValueError):
            limits.append(int(os.environ.get(name, "")))
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        limits.append(-(-int(quota) // int(period)))
    return min(limit for limit in limits if limit > 0)


def run_blocks(work: Callable[[int], Floats], resamples: int, steps: Steps) -> Iterator[Floats]:
    """Yield `work(block)` in order, cut to `resamples` draws along the last axis.

    The threads live for this call only, so the process may fork before and after it.
    """
    blocks, threads = block_count(resamples), thread_count()
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Floats]] = deque()
    try:
        for block in range(blocks):
            for ahead in range(block + len(pending), min(blocks, block + 2 * threads)):
                pending.append(pool.submit(work, ahead))
            while not wait([pending[0]], timeout=1).done:
                steps.advance(0)
            yield pending.popleft().result()[..., : resamples - block * DRAWS]
            steps.advance()
    finally:
        pool.shutdown(cancel_futures=True)
