"""The leads of chosen couples of metrics after they exchange standardised scores.

With a coin for each cell this is PERM-BOTH (Deutsch et al. 2021, arXiv:2104.00054). Sums over cells
are linear in the scores, and one set of coins serves every couple. With T a metric's sums and U the
sums of its swapped cells, a's side is T_a − U_a + U_b. So sums are taken once for each metric, and
only for the metrics that some couple names.

`gold` and each of `entries` have the shape (systems, segments). Coins are (systems, segments,
draws) or, for the segment swap, (segments, draws). A lead depends only on its two entries, the gold
and the coins.
"""

from collections.abc import Sequence
from threading import Semaphore
from typing import TypeVar

import numpy as np

from scoring.data import Floats, Integers, Mask
from scoring.kernels import RUN
from scoring.kinds.metrics.flips import (
    SIGNS,
    Flips,
    count_loss,
    flipped_at_most_zero,
    sign_beyond,
    system_means,
)
from scoring.kinds.metrics.grids import Grid, whole
from scoring.kinds.metrics.system_draws import figure_of_sums, zero_if_tied
from scoring.significance.blocks import Coins, Couples, Swapper
from scoring.vectors import pearson, ratio, shrink, unit

# For the flipped sums that all threads hold at one time. Threads wait where they would pass it.
_SUMS_BYTES = 2**29
# Sums of whole numbers up to twice this are exact in float64, in whatever order BLAS takes them.
_EXACT_STEPS = 2.0**51


_Entry = TypeVar("_Entry")


def select_members(
    entries: Sequence[_Entry], couples: Couples
) -> tuple[list[_Entry], Integers, Integers]:
    """Return the entries that the couples name, and the places of the couples' sides among them."""
    members, places = np.unique(couples, return_inverse=True)
    first, second = places.reshape(-1, 2).T
    return [entries[member] for member in members], first, second


def _standardise(scores: Floats) -> Floats:
    """Return z-scores times a factor that depends on the shape alone.

    By Cauchy–Schwarz, the magnitudes of any n cells then sum to at most √(n / 2L), for L segments.
    """
    return unit(scores.ravel()).reshape(scores.shape) / np.sqrt(2 * scores.shape[1])


def _spread_coins(coins: Coins, shape: tuple[int, ...]) -> Coins:
    """Return a coin for each cell, with the draws first: (draws, systems, segments)."""
    return np.moveaxis(np.broadcast_to(coins, (*shape, coins.shape[-1])), -1, 0).copy()


def swap_means(figure: str, gold: Floats, entries: Sequence[Floats], couples: Couples) -> Swapper:
    """Return the swapper for `pa` or `system_pearson`, which need only each system's sum."""
    members, first, second = select_members(entries, couples)
    rounded = np.array([whole(_standardise(scores)) for scores in members])
    totals, reference = rounded.sum(axis=2)[:, None], system_means(gold)

    def swap(coins: Coins) -> Floats:
        mask = _spread_coins(coins, gold.shape).astype(np.float64)
        given = np.einsum("ens,dns->edn", rounded, mask)
        moved = given[second] - given[first]
        a, b = (
            figure_of_sums(figure, reference, sums, gold.shape[1])
            for sums in (totals[first] + moved, totals[second] - moved)
        )
        return a - b

    return swap


def swap_system_pearson(gold: Floats, scores: Sequence[Floats], couples: Couples) -> Swapper:
    """Return the swapper for `system_pearson` that exchanges standardised system scores.

    `gold` and each of `scores` have the shape (systems,), and coins are (systems, draws).
    """
    members, first, second = select_members(scores, couples)
    rounded = np.array([whole(unit(own)) for own in members])[:, None]

    def swap(coins: Coins) -> Floats:
        a, b = (
            pearson(gold, zero_if_tied(np.where(coins.T, rounded[other], rounded[own]).copy(), 1))
            for own, other in ((first, second), (second, first))
        )
        return a - b

    return swap


def swap_sides(
    pairs: Integers, gold_signs: Floats, sides: Sequence[Floats], couples: Couples
) -> Swapper:
    """Return the swapper for `pa` that exchanges standardised system scores, (systems, draws).

    Each of `sides` holds the scores of the two systems of each of `pairs`, (2, pairs), within ±1.
    On gold with gaps a system has a score against each other one, and its coin exchanges them all.
    """
    members, first, second = select_members(sides, couples)
    rounded = whole(np.array(members))

    def agree(heads: Mask, own: Floats, other: Floats) -> Floats:
        mixed = np.where(heads[pairs], other, own)
        return (sign_beyond(mixed[:, 0] - mixed[:, 1], 1) == gold_signs).mean(axis=1)

    def swap(coins: Coins) -> Floats:
        a, b = rounded[first], rounded[second]
        return np.array([agree(heads, a, b) - agree(heads, b, a) for heads in coins.T]).T

    return swap


def swap_pearson(gold: Floats, entries: Sequence[Floats], couples: Couples) -> Swapper:
    """Return the swapper for `segment_pearson`."""
    return _swap_correlation(gold, entries, couples, groups=1)


def swap_pdp(gold: Floats, entries: Sequence[Floats], couples: Couples) -> Swapper:
    """Return the swapper for `pdp`, which is Pearson's r of cells less their segment's mean.

    It is meant for a coin a cell. The segment swap has a cheaper and more precise way.
    """
    return _swap_correlation(gold, entries, couples, groups=gold.shape[1])


def _swap_correlation(
    gold: Floats, entries: Sequence[Floats], couples: Couples, groups: int
) -> Swapper:
    """Correlate cells that are centred within `groups` groups: all cells, or each segment's."""
    members, first, second = select_members(entries, couples)
    human = shrink(gold.ravel())[0].reshape(-1, groups)
    human = human - human[0]
    human = unit((human - human.mean(axis=0)).ravel())
    cells = np.array([unit(scores.ravel()) for scores in members])
    moments = np.rint(np.array([cells * human, cells * cells]) * _EXACT_STEPS)
    parts = np.rint(cells * (_EXACT_STEPS / np.sqrt(gold.size / groups))) / _EXACT_STEPS
    parts = parts.reshape(len(members), -1, groups)
    all_moments, all_parts = moments.sum(axis=2, keepdims=True), parts.sum(axis=1, keepdims=True)

    def swap(coins: Coins) -> Floats:
        mask = _spread_coins(coins, gold.shape).reshape(-1, gold.size).astype(np.float64)
        given = moments @ mask.T
        given_parts = np.einsum("eng,dng->edg", parts, mask.reshape(len(mask), -1, groups))
        kept, kept_parts = all_moments - given, all_parts - given_parts

        def correlate(own: Integers, other: Integers) -> Floats:
            products, squares = (kept[:, own] + given[:, other]) / _EXACT_STEPS
            for row, a, b in zip(squares, own, other, strict=True):
                row -= np.square(kept_parts[a] + given_parts[b]).sum(axis=1)
            # What is left of equal scores is rounding.
            return ratio(
                products, np.sqrt(squares * (squares > 8 * gold.size / _EXACT_STEPS) + 0.0)
            )

        return correlate(first, second) - correlate(second, first)

    return swap


def swap_flipped(
    figure: str, gold: Floats, entries: Sequence[Floats], couples: Couples, flips: Flips
) -> Swapper:
    """Return the swapper for `spa` or `pa_alpha`, which need sums under each of the `flips`."""
    members, first, second = select_members(entries, couples)
    fractions = [_standardise(scores) for scores in members]
    signs, possible = SIGNS[figure], np.arange(len(flips) + 1)
    counts = [flipped_at_most_zero(sign * gold, flips).sum(axis=0)[:, None] for sign in signs]
    signed = [
        ([sign * own for own in fractions], count_loss(figure, counts, side, possible, len(flips)))
        for side, sign in enumerate(signs)
    ]

    # A couple's grid depends on its two entries alone.
    narrow = Grid.narrow(flips, np.sqrt(RUN / (2 * gold.shape[1])))
    resolved = np.array([narrow.resolves(scores) for scores in fractions], dtype=bool)
    both, places = resolved[first] & resolved[second], np.column_stack([first, second])
    batches = [
        (chosen, _swap_on_grid(grid, own, places[chosen], flips, losses))
        for own, losses in signed
        for grid, chosen in ((narrow, both), (Grid.wide(flips), ~both))
        if chosen.any()
    ]

    def swap(coins: Coins) -> Floats:
        leads = np.zeros((len(places), coins.shape[-1]))
        for chosen, swap_batch in batches:
            leads[chosen] += swap_batch(coins)
        return leads

    return swap


def _swap_on_grid(
    grid: Grid, fractions: Sequence[Floats], couples: Couples, flips: Flips, losses: Integers
) -> Swapper:
    from scoring.kernels.products import pack_flips
    from scoring.kernels.swapped import SwappedLosses

    members, first, second = select_members(fractions, couples)
    shape, places = members[0].shape, np.column_stack([first, second])
    scores = np.array([grid.round(own) for own in members])
    counter = SwappedLosses(
        scores, places, pack_flips(flips, shape[1]), grid.shift, grid.tolerance, losses
    )
    memory = Semaphore(max(1, _SUMS_BYTES // counter.thread_bytes))

    def swap(coins: Coins) -> Floats:
        with memory:
            lost = counter.compute(_spread_coins(coins, shape))
        return (lost[:, first, second] - lost[:, second, first]).T / (len(losses) * len(flips))

    return swap
