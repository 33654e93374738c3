"""`spa` and `pa_alpha` on gold with gaps. Two systems that share n segments use the flips for n."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress

import numpy as np

from scoring.data import Floats, Integers, Mask
from scoring.kinds.metrics import flips
from scoring.kinds.metrics.flips import SIGNS, Flips, count_loss, sum_losses
from scoring.kinds.metrics.grids import Grid
from scoring.kinds.metrics.pairwise.rated import RatedCells
from scoring.kinds.metrics.swaps import select_members
from scoring.significance.blocks import Coins, Couples, Swapper
from scoring.significance.resamples import Resampler, tally
from scoring.vectors import ratio, shrink, unit

# A test set and its resamples need flips for a few hundred numbers of segments at most.
_CACHED_FLIPS = 512


@lru_cache(maxsize=_CACHED_FLIPS)
def _draw_flips(permutations: int, segments: int, seed: int) -> Flips:
    return flips.draw_flips(permutations, segments, seed)


@lru_cache(maxsize=_CACHED_FLIPS)
def _pack_flips(permutations: int, segments: int, seed: int) -> Integers:
    from scoring.kernels.products import pack_flips

    return pack_flips(flips.draw_flips(permutations, segments, seed), segments)


def _stack_sides(sides: Floats) -> tuple[Floats, Integers]:
    """Turn (2, pairs, segments) into the rows of a full grid, and the pairs of those rows."""
    return sides.reshape(-1, sides.shape[2]), np.arange(2 * sides.shape[1]).reshape(2, -1)


def flipped_at_most_zero(rated: RatedCells, scores: Floats, permutations: int, seed: int) -> Mask:
    """Return where the flipped segments' differences sum to at most zero: (permutations, pairs)."""
    found = np.empty((permutations, len(rated.shared)), bool)
    for group in rated.groups:
        rows, pairs = _stack_sides(scores[group.cells])
        drawn = _draw_flips(permutations, rows.shape[1], seed)
        found[:, group.pairs] = flips.flipped_at_most_zero(rows, drawn, pairs)
    return found


def mean_signs(rated: RatedCells, scores: Floats) -> Floats:
    """Return the sign of each pair's difference on its shared segments, and 0 for rounding."""
    signs = np.empty(len(rated.shared))
    for group in rated.groups:
        signs[group.pairs] = flips.mean_signs(*_stack_sides(scores[group.cells]))
    return signs


def _fits_narrow_grid(rated: RatedCells, fractions: Floats) -> bool:
    """Tell whether 32 bits resolve every pair's sums, where each segment may be a step off."""
    for group in rated.groups:
        sizes = np.sort(np.abs(np.subtract(*fractions[group.cells])), axis=1)
        unequal = np.count_nonzero(sizes, axis=1)
        # From the median of those that are not 0, because half of the sums leave an outlier out.
        lengths = sizes[np.arange(len(sizes)), -1 - (unequal - 1).clip(0) // 2] * np.sqrt(unequal)
        if not Grid.unshifted(True, group.cells.shape[2]).resolves_lengths(lengths):
            return False
    return True


def _round(fractions: Sequence[Floats], narrow: bool) -> Integers:
    return Grid.unshifted(narrow, 0).round(np.array(fractions))


def swap_flipped(
    figure: str,
    rated: RatedCells,
    gold_counts: Sequence[Integers],
    entries: Sequence[Floats],
    couples: Couples,
    permutations: int,
    seed: int,
) -> Swapper:
    """Return the swapper for coins (segments, draws) or (systems, segments, draws).

    `gold_counts` are as `count_loss` takes them.
    """
    from scoring.kernels.shared import SharedSwaps

    members, first, second = select_members(entries, couples)
    # By Cauchy–Schwarz, the magnitudes of the cells that two systems share then sum to at most 1.
    fractions = [unit(scores) / np.sqrt(2 * rated.shared.max()) for scores in members]
    # A couple's grid depends on its two entries alone.
    fits = np.array([_fits_narrow_grid(rated, own) for own in fractions])
    both, places = fits[first] & fits[second], np.column_stack([first, second])
    batches = []
    for narrow, chosen in ((True, both), (False, ~both)):
        if chosen.any():
            own, *sides = select_members(fractions, places[chosen])
            batches += [
                (side, chosen, SharedSwaps(sign * _round(own, narrow), np.column_stack(sides)))
                for side, sign in enumerate(SIGNS[figure])
            ]
    possible = np.arange(permutations + 1)

    def list_work(side: int) -> Iterator[tuple[Integers, Integers, Integers]]:
        for group in rated.groups:
            gold = [own[group.pairs, None] for own in gold_counts]
            drawn = _pack_flips(permutations, group.cells.shape[2], seed)
            yield group.cells, drawn, count_loss(figure, gold, side, possible, permutations)

    def swap(coins: Coins) -> Floats:
        by_cell = np.ascontiguousarray(rated.spread_coins(coins).T)
        leads = np.zeros((len(places), len(by_cell)), np.int64)
        for side, chosen, counter in batches:
            leads[chosen] += counter.compute(list_work(side), by_cell, coins.ndim == 2)
        return leads / (len(rated.shared) * permutations)

    return swap


def _scale(rated: RatedCells, scores: Floats) -> Floats:
    """Subtract each segment's lowest score, and scale any resample's sum into [0, 1]."""
    small, lowest = shrink(scores)[0], np.full(rated.segments, np.inf)
    np.minimum.at(lowest, rated.segment, small)
    small -= lowest[rated.segment]
    return small / (small.max() or 1.0) / rated.segments


def resample_flipped(
    figure: str,
    rated: RatedCells,
    gold: Floats,
    entries: Sequence[Floats],
    permutations: int,
    seed: int,
) -> Resampler:
    """Return the resampler. Two systems use the flips for as many picks as they share."""
    from scoring.kernels.shared import count_picked

    fractions = [_scale(rated, own) for own in (gold, *entries)]
    fits = np.array([_fits_narrow_grid(rated, own) for own in fractions])
    batches = [
        (side, chosen, sign * _round([*compress(fractions, chosen)], narrow).T.copy())
        for side, sign in enumerate(SIGNS[figure])
        for narrow, chosen in ((True, fits), (False, ~fits))
        if chosen.any()
    ]
    both = rated.mask[rated.pairs].all(axis=0).astype(np.float64)

    def resample(picks: Integers) -> Floats:
        sizes = (both @ tally(picks, rated.segments).T).astype(np.int64)
        # Where two systems share no pick, the counts stay equal and nothing is lost.
        counts = np.zeros((len(SIGNS[figure]), len(fits), *sizes.shape), np.int32)
        for size in np.unique(sizes[sizes > 0]).tolist():
            pairs, draws = np.nonzero(sizes == size)
            drawn, tasks = _pack_flips(permutations, size, seed), [*rated.pairs[:, pairs], draws]
            for side, chosen, scores in batches:
                found = count_picked(
                    scores, rated.numbers, picks, np.column_stack(tasks), drawn, permutations
                )
                counts[side, np.flatnonzero(chosen), pairs[:, None], draws[:, None]] = found
        lost = sum_losses(figure, [*counts[:, 0]], [*counts[:, 1:]], permutations).sum(axis=1)
        most = permutations * np.count_nonzero(sizes, axis=0)
        return ratio(most - lost, most)

    return resample
