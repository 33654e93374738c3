"""The terms of mt-metrics-eval's test, which draws apart for each figure and language pair.

They follow its `PermutationSigDiff` and, for `acc_eq`, its `PairwisePermutationSigDiff`, without
early stopping. It draws anew for each couple. Here one set of coins serves all couples, which
leaves each p-value's distribution as it is.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from scoring.data import Floats, Integers, Mask
from scoring.kernels import DRAWS
from scoring.kinds.metrics.scorer import SYSTEM_FIGURES, SystemScorer, standardise_sides
from scoring.kinds.metrics.swaps import select_members, swap_sides
from scoring.kinds.significance import Sample
from scoring.significance.blocks import (
    Couples,
    Leads,
    draw_coins,
    make_generator,
    swapped_leads,
)

# A figure's place names its coins, so the order is part of the definitions.
_FIGURES = ("spa", "pa_alpha", "segment_pearson", "pdp", "acc_eq", "pa", "system_pearson")


def coin_key(figure: str, stream: int) -> tuple[int, ...]:
    """Return the key of one term's coins. `stream` tells one language pair's from another's."""
    return 3, _FIGURES.index(figure), stream


def swap_figure(sample: Sample[SystemScorer], figure: str, couples: Couples) -> Leads:
    """Return the leads on one figure.

    `pa` and `system_pearson` swap standardised system scores, `acc_eq` verdicts, and the other
    figures standardised cells.
    """
    scorer, key = sample.scorer, coin_key(figure, sample.stream)
    if figure == "acc_eq":
        return _verdict_leads(sample, couples, key)
    by_system = figure in SYSTEM_FIGURES
    prepare = scorer.system_swapper if by_system else scorer.cell_swapper
    shape = scorer.grid_shape[:1] if by_system else scorer.grid_shape
    coins = partial(draw_coins, scorer.settings.seed, key, shape=shape)
    return swapped_leads(prepare(figure, sample.entries, couples), coins)


def _pack(verdicts: Mask) -> Integers:
    words = np.zeros(-(-verdicts.size // 64), "<u8")
    packed = np.packbits(verdicts, bitorder="little")
    words.view(np.uint8)[: len(packed)] = packed
    return words


def _verdict_leads(sample: Sample[SystemScorer], couples: Couples, key: tuple[int, ...]) -> Leads:
    """Flip a coin for each verdict on two systems in a segment. Verdicts and coins are bits."""
    members, first, second = select_members(sample.entries, couples)
    judged = (
        [(_pack(correct), divisor) for correct, divisor in sample.scorer.judge_verdicts(entry)]
        for entry in members
    )
    groups = []
    for group in zip(*judged, strict=True):
        correct = np.array([words for words, _ in group])
        totals = np.bitwise_count(correct).sum(axis=1, dtype=np.int64)
        groups.append((correct, totals[first] - totals[second], group[0][1]))

    def draw(block: int) -> Floats:
        generator = make_generator(sample.scorer.settings.seed, key, block)
        leads = np.zeros((len(couples), DRAWS))
        for correct, observed, divisor in groups:
            coins = generator.integers(2**64, size=(DRAWS, correct.shape[1]), dtype=np.uint64)
            given = np.array([np.bitwise_count(own & coins).sum(1, np.int64) for own in correct])
            leads += (observed[:, None] - 2 * (given[first] - given[second])) / divisor
        return leads

    return Leads(np.sum([observed / divisor for _, observed, divisor in groups], axis=0), draw)


def swap_pooled_pa(samples: Sequence[Sample[SystemScorer]], couples: Couples) -> Leads:
    """Return the leads on WMT23's `pa`, pooled over the system pairs of several language pairs.

    mt-metrics-eval standardises a metric's system scores over all language pairs together.
    """
    scorers = [each.scorer for each in samples]
    starts = np.cumsum([0, *(each.grid_shape[0] for each in scorers)])
    pairs = np.hstack([each.pairs + at for each, at in zip(scorers, starts, strict=False)])
    signs = np.concatenate([each.gold_means[1] for each in scorers])
    sides = [
        standardise_sides(scorers, entry)
        for entry in zip(*(each.entries for each in samples), strict=True)
    ]
    coins = partial(draw_coins, scorers[0].settings.seed, coin_key("pa", 0), shape=(starts[-1],))
    return swapped_leads(swap_sides(pairs, signs, sides, couples), coins)
