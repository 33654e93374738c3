"""The counts behind SPA where each two systems have shared segments, and so flips, of their own.

Scores are whole numbers. Each shared segment's difference may be a step off, so a sum within as
many steps of zero as there are shared segments counts as zero. Metrics lie in the lanes.
"""

from collections.abc import Iterable

import numpy as np

from scoring.kernels import LANES
from scoring.kernels.compiler import kernel, subroutine
from scoring.kernels.lanes import add, allocate_lanes, count_less, load, splat, store, subtract
from scoring.kernels.products import Workspace, make_workspace, pad_permutations, sum_flipped

# Metrics whose bounds are counted against one tile of values together.
_GROUP = 8
# Tiles of resampled differences that are summed together, which shares the work on the flips.
_TILES = 4


class SharedSwaps:
    """The leads of couples of metrics after they exchange cells. Safe to call from threads.

    `scores` is (metrics, cells), and `couples` are indices, (couples, 2). As in `swapped`, a's side
    of a couple is T_a − U_a + U_b.
    """

    def __init__(self, scores: np.ndarray, couples: np.ndarray) -> None:
        self._couples = np.ascontiguousarray(couples, np.int64)
        self._scores = allocate_lanes((scores.shape[1], -(-len(scores) // LANES)), scores.dtype)
        self._scores.reshape(scores.shape[1], -1)[:, : len(scores)] = scores.T
        # One more entry is in every couple, and needs far fewer counts than a whole board does.
        hubs = [metric for metric in couples[0] if (couples == metric).any(axis=1).all()]
        self._hub = int(hubs[0]) if hubs else -1
        sides = np.concatenate([self._couples, self._couples[:, ::-1]])
        self._blocks = np.ascontiguousarray(np.unique(sides // [_GROUP, LANES], axis=0))

    def compute(
        self,
        groups: Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]],
        swaps: np.ndarray,
        whole_segments: bool,
    ) -> np.ndarray:
        """Return how much more each couple's second side loses than its first: (couples, draws).

        Args:
            groups: For system pairs that share equally many segments: their cells, (2, pairs,
                segments); their flips from `pack_flips`; and `losses[pair, count]`, what a pair
                costs if that many of its flipped sums are at most zero.
            swaps: The cells that are exchanged, (draws, cells).
            whole_segments: True where the cells of a segment have one coin, which halves the work.
        """
        dtype, tiles = self._scores.dtype, self._scores.shape[1]
        leads = np.zeros((len(swaps), len(self._couples)), np.int64)
        parts, scratch = 1 if whole_segments else 2, None
        for cells, flips, losses in groups:
            scratch = scratch or (
                make_workspace(flips, dtype),
                allocate_lanes((3, tiles, pad_permutations(losses.shape[1] - 1)), dtype),
                allocate_lanes((tiles * LANES, tiles), dtype),
            )
            _swap_and_count(
                self._scores,
                np.ascontiguousarray(cells),
                swaps,
                flips,
                losses,
                self._couples,
                self._hub,
                self._blocks,
                allocate_lanes((parts, tiles, cells.shape[2]), dtype),
                np.empty(cells.shape[2], bool),
                *scratch,
                leads,
            )
        return leads.T


@kernel
def _swap_and_count(
    scores: np.ndarray,
    cells: np.ndarray,
    swaps: np.ndarray,
    flips: np.ndarray,
    losses: np.ndarray,
    couples: np.ndarray,
    hub: int,
    blocks: np.ndarray,
    parts: np.ndarray,
    included: np.ndarray,
    workspace: Workspace,
    sums: np.ndarray,
    counts: np.ndarray,
    leads: np.ndarray,
) -> None:
    """Add to `leads`, (draws, couples). `counts[a]` gets a's count once it holds each b's cells."""
    tiles, segments, permutations = scores.shape[1], cells.shape[2], losses.shape[1] - 1
    totals, values, bounds = sums[0], sums[1], sums[2]
    for pair in range(cells.shape[1]):
        for segment in range(segments):
            for tile in range(tiles):
                first = load(scores, (cells[0, pair, segment], tile))
                second = load(scores, (cells[1, pair, segment], tile))
                if len(parts) == 1:
                    store(parts, (0, tile, segment), subtract(first, second))
                else:
                    store(parts, (0, tile, segment), first)
                    store(parts, (1, tile, segment), second)
        # Draw -1 exchanges everything, which gives T.
        for draw in range(-1, len(swaps)):
            target = totals if draw < 0 else values
            for part in range(len(parts)):
                for segment in range(segments):
                    included[segment] = draw < 0 or swaps[draw, cells[part, pair, segment]]
                sum_flipped(parts[part], included, flips, 0, workspace, bounds if part else target)
            if len(parts) == 2:
                _subtract_from(target, bounds)
            if draw < 0:
                continue
            if hub >= 0:
                _count_hub(totals, values, hub, segments, permutations, counts)
            else:
                _count_blocks(totals, values, bounds, blocks, segments, permutations, counts)
            for couple in range(len(couples)):
                a, b = couples[couple, 0], couples[couple, 1]
                if b == hub:
                    own, other = counts[1, a // LANES, a % LANES], counts[0, a // LANES, a % LANES]
                elif a == hub:
                    own, other = counts[0, b // LANES, b % LANES], counts[1, b // LANES, b % LANES]
                else:
                    own, other = counts[a, b // LANES, b % LANES], counts[b, a // LANES, a % LANES]
                leads[draw, couple] += losses[pair, other] - losses[pair, own]


@subroutine
def _subtract_from(target: np.ndarray, other: np.ndarray) -> None:
    for tile in range(len(target)):
        for k in range(target.shape[1]):
            store(target, (tile, k), subtract(load(target, (tile, k)), load(other, (tile, k))))


@subroutine
def _count_hub(
    totals: np.ndarray,
    values: np.ndarray,
    hub: int,
    tolerance: int,
    permutations: int,
    counts: np.ndarray,
) -> None:
    """Fill counts[0] with the hub's side against each metric, and counts[1] with theirs."""
    slack, home, lane = (
        splat(values, tolerance + 1),
        np.uint64(hub // LANES),
        np.uint64(hub % LANES),
    )
    for tile in range(len(values)):
        own = other = splat(values, 0)
        for k in range(permutations):
            value, given = load(values, (tile, k)), splat(values, values[home, k, lane])
            bound = add(subtract(slack, splat(values, totals[home, k, lane])), given)
            own = count_less(own, value, bound)
            other = count_less(other, given, add(subtract(slack, load(totals, (tile, k))), value))
        store(counts, (0, tile), own)
        store(counts, (1, tile), other)


@subroutine
def _count_blocks(
    totals: np.ndarray,
    values: np.ndarray,
    bounds: np.ndarray,
    blocks: np.ndarray,
    tolerance: int,
    permutations: int,
    counts: np.ndarray,
) -> None:
    """Count T_a − U_a + U_b ≤ tolerance as values[b] < bounds[a].

    Each of `blocks` names a group of a's and a tile of b's.
    """
    slack = splat(values, tolerance + 1)
    for tile in range(len(values)):
        for k in range(permutations):
            kept = subtract(load(totals, (tile, k)), load(values, (tile, k)))
            store(bounds, (tile, k), subtract(slack, kept))
    for block in range(len(blocks)):
        a, tile = _GROUP * blocks[block, 0], blocks[block, 1]
        own = bounds[a // LANES, :, a % LANES :]
        c0 = c1 = c2 = c3 = c4 = c5 = c6 = c7 = splat(values, 0)
        for k in range(permutations):
            value = load(values, (tile, k))
            c0 = count_less(c0, value, splat(values, own[k, 0]))
            c1 = count_less(c1, value, splat(values, own[k, 1]))
            c2 = count_less(c2, value, splat(values, own[k, 2]))
            c3 = count_less(c3, value, splat(values, own[k, 3]))
            c4 = count_less(c4, value, splat(values, own[k, 4]))
            c5 = count_less(c5, value, splat(values, own[k, 5]))
            c6 = count_less(c6, value, splat(values, own[k, 6]))
            c7 = count_less(c7, value, splat(values, own[k, 7]))
        found = c0, c1, c2, c3, c4, c5, c6, c7
        for member in range(_GROUP):
            store(counts, (a + member, tile), found[member])


def count_picked(
    scores: np.ndarray,
    numbers: np.ndarray,
    picks: np.ndarray,
    tasks: np.ndarray,
    flips: np.ndarray,
    permutations: int,
) -> np.ndarray:
    """Count the permutations whose sum is at most zero on resampled segments: (tasks, metrics).

    Args:
        scores: (cells, metrics).
        numbers: Each (system, segment)'s cell, or -1.
        picks: The resampled segments, (draws, segments).
        tasks: Two systems and a draw, (tasks, 3). They share as many picks as `flips` is for.
        flips: From `pack_flips`.
        permutations: How many the flips hold.
    """
    dtype, size, columns = scores.dtype, len(flips), len(tasks) * scores.shape[1]
    counts = allocate_lanes((-(-columns // LANES),), dtype)
    _pick_and_count(
        scores,
        numbers,
        picks,
        tasks,
        flips,
        permutations,
        make_workspace(flips, dtype),
        np.empty((2, size + 1), np.uint32),
        np.ones(size, bool),
        allocate_lanes((_TILES, size), dtype),
        allocate_lanes((_TILES, pad_permutations(permutations)), dtype),
        counts,
    )
    return counts.ravel()[:columns].reshape(len(tasks), -1)


@kernel
def _pick_and_count(
    scores: np.ndarray,
    numbers: np.ndarray,
    picks: np.ndarray,
    tasks: np.ndarray,
    flips: np.ndarray,
    permutations: int,
    workspace: Workspace,
    cells: np.ndarray,
    included: np.ndarray,
    differences: np.ndarray,
    sums: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Each task and metric takes the next lane, so a single metric wastes none."""
    size, metrics = len(included), scores.shape[1]
    slack, column, columns = splat(sums, size + 1), 0, len(tasks) * metrics
    for task in range(len(tasks)):
        found = 0
        for segment in picks[tasks[task, 2]]:
            first, second = numbers[tasks[task, 0], segment], numbers[tasks[task, 1], segment]
            cells[0, found], cells[1, found] = first, second
            found += (first | second) >= 0
        for metric in range(metrics):
            tile, lane = np.uint64(column // LANES % _TILES), np.uint64(column % LANES)
            for place in range(size):
                first, second = scores[cells[0, place], metric], scores[cells[1, place], metric]
                differences[tile, place, lane] = first - second
            column += 1
            if column % (_TILES * LANES) and column < columns:
                continue
            tiles = np.int64(tile) + 1
            sum_flipped(differences[:tiles], included, flips, 0, workspace, sums)
            for own in range(tiles):
                count = splat(sums, 0)
                for k in range(permutations):
                    count = count_less(count, load(sums, (own, k)), slack)
                store(counts, ((column - 1) // LANES + 1 - tiles + own,), count)
