"""`pa` and `system_pearson` on gold with gaps, on many draws at once.

Scores are whole numbers held as floats, as in `grids`, so their products with coins are exact.
"""

from collections.abc import Sequence

import numpy as np

from scoring.data import Floats, Integers
from scoring.kinds.metrics.flips import sign_beyond
from scoring.kinds.metrics.grids import whole
from scoring.kinds.metrics.pairwise.rated import RatedCells
from scoring.kinds.metrics.swaps import select_members
from scoring.significance.blocks import Coins, Couples, Swapper
from scoring.significance.resamples import Resampler, tally
from scoring.vectors import mean_by, pearson, ratio, shrink, unit

# System means that differ by less than this share of the scores' range differ by rounding alone.
_SAME_MEANS = 1e-13


def system_means(rated: RatedCells, scores: Floats) -> Floats:
    """Return the mean of each system's rated cells up to scale and shift, or zeros if all tie."""
    small = shrink(scores)[0]
    small = small - small[0]
    means = mean_by(rated.system, small, rated.systems)
    return means * (np.ptp(means) > _SAME_MEANS * np.ptp(small))


def _sum_cells(figure: str, rated: RatedCells, grids: Floats, weights: Floats) -> Floats:
    """Return the weighted sums behind a figure: (entries, draws, systems or pairs of systems).

    `grids` is (entries, systems, segments), and `weights` (draws, systems or 1, segments). A pair's
    sum is the first system's less the second's, on the segments that they share.
    """
    if figure == "system_pearson":
        weights = np.broadcast_to(weights, (len(weights), *rated.mask.shape))
        return np.einsum("ens,dns->edn", grids, weights)
    (first, second), shared = rated.pairs, rated.mask.T.astype(np.float64)
    against = np.stack([(grids * own) @ shared for own in weights], axis=1)
    return against[..., first, second] - against[..., second, first]


def _average(sums: Floats, counts: Floats) -> Floats:
    """Return system means that can be correlated, from sums of `counts` rounded cells.

    A system without a cell gets the others' mean, and so adds nothing to a correlation.
    """
    present = counts > 0
    means = ratio(sums, counts)
    means = np.where(present, means, means.mean(axis=-1, keepdims=True, where=present))
    return np.ascontiguousarray(means * (np.ptp(means, axis=-1, keepdims=True) > 1))


def swap_means(
    figure: str, rated: RatedCells, gold: Floats, entries: Sequence[Floats], couples: Couples
) -> Swapper:
    """Return the swapper for coins (segments, draws) or (systems, segments, draws).

    `gold` is its `mean_signs` for `pa`, and its `system_means` for `system_pearson`.
    """
    members, first, second = select_members(entries, couples)
    fractions = np.array([unit(scores) for scores in members]) / np.sqrt(2 * rated.segments)
    grids = rated.to_grid(whole(fractions))
    totals = _sum_cells(figure, rated, grids, np.ones((1, 1, rated.segments)))

    def evaluate(sums: Floats) -> Floats:
        if figure == "pa":
            return (sign_beyond(sums, rated.shared) == gold).mean(axis=-1)
        return pearson(gold, _average(sums, rated.mask.sum(axis=1)))

    def swap(coins: Coins) -> Floats:
        weights = np.moveaxis(coins.reshape(-1, *coins.shape[-2:]), -1, 0).astype(np.float64)
        given = _sum_cells(figure, rated, grids, weights)
        moved = given[second] - given[first]
        return evaluate(totals[first] + moved) - evaluate(totals[second] - moved)

    return swap


def resample_means(
    figure: str, rated: RatedCells, gold: Floats, entries: Sequence[Floats], given: Sequence[Floats]
) -> Resampler:
    """Return the resampler of `entries`, and then of the fixed system scores in `given`.

    A resample leaves out the systems, and the pairs of systems, that it has no segment for.
    """
    lifted = (small - small.min() for small in (shrink(own)[0] for own in (gold, *entries)))
    fractions = np.array([own / (own.max() or 1.0) / rated.segments for own in lifted])
    grids = rated.to_grid(whole(fractions))
    counted = rated.mask[rated.pairs].all(axis=0) if figure == "pa" else rated.mask
    fixed = np.reshape(given, (-1, 1, rated.systems))
    rounded = whole(unit(fixed))

    def resample(picks: Integers) -> Floats:
        weights = tally(picks, rated.segments).astype(np.float64)
        sums, counts = _sum_cells(figure, rated, grids, weights[:, None]), weights @ counted.T
        present = counts > 0
        if figure == "system_pearson":
            truth, *means = _average(sums, counts)
            means += [*_average(rounded * present, present.astype(np.float64))]
            return pearson(truth, np.array(means))
        truth, *signs = sign_beyond(sums, counts)
        signs += [*np.sign(fixed[..., rated.pairs[0]] - fixed[..., rated.pairs[1]])]
        agreeing = np.array([((own == truth) & present).sum(axis=1) for own in signs])
        return ratio(agreeing, present.sum(axis=1))

    return resample
