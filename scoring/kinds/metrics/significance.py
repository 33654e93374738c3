"""The tests between two metrics."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from scoring.kinds import significance
from scoring.kinds.metrics import official
from scoring.kinds.metrics.scorer import SYSTEM_FIGURES, SystemScorer
from scoring.kinds.significance import SYSTEM_COINS, Sample, Test, swap_paragraphs, swap_segments
from scoring.significance.blocks import Couples, Leads, draw_coins, draw_swaps, swapped_leads

MetricSample = Sample[SystemScorer]
_Swap = Callable[[MetricSample, str, Couples], Leads]


def _swap_cells(sample: MetricSample, figure: str, couples: Couples) -> Leads:
    scorer = sample.scorer
    return swapped_leads(
        scorer.cell_swapper(figure, sample.entries, couples),
        lambda block: draw_swaps(scorer.settings.seed, sample.stream, block, scorer.grid_shape),
    )


def _swap_systems(sample: MetricSample, figure: str, couples: Couples) -> Leads:
    scorer, key = sample.scorer, (SYSTEM_COINS, sample.stream)
    return swapped_leads(
        scorer.system_swapper(figure, sample.entries, couples),
        lambda block: draw_coins(scorer.settings.seed, key, block, scorer.grid_shape[:1]),
    )


def _unless_given(swap: _Swap) -> _Swap:
    """Use `swap`, but exchange system scores in a couple whose figure comes from given ones."""

    def choose(sample: MetricSample, figure: str, couples: Couples) -> Leads:
        given = np.array([sample.scorer.uses_given_scores(entry) for entry in sample.entries])
        by_system = given[couples].any(axis=1)
        if figure not in SYSTEM_FIGURES or not by_system.any():
            return swap(sample, figure, couples)
        systems = _swap_systems(sample, figure, couples[by_system])
        if by_system.all():
            return systems
        # An entry with given scores may have no cells at all.
        others = replace(
            sample, entries=[sample.entries[i] for i in np.flatnonzero(~given).tolist()]
        )
        cells = swap(others, figure, (np.cumsum(~given) - 1)[couples[~by_system]])
        order = np.argsort(np.argsort(by_system, kind="stable"))
        return Leads(
            np.concatenate([cells.observed, systems.observed])[order],
            lambda block: np.concatenate([cells.draw(block), systems.draw(block)])[order],
        )

    return choose


PERM_BOTH = Test(
    "PERM-BOTH",
    swapper=_unless_given(_swap_cells),
    description="Both metrics are standardised, and in each draw they exchange a random half of "
    "their scores. The p-value is the share of draws whose lead reaches the observed one.",
    citation="Deutsch et al. 2021",
)
PERM_BOTH_MEANS = replace(PERM_BOTH, system_level=True)
SEGMENT_SWAP = replace(significance.SEGMENT_SWAP, swapper=_unless_given(swap_segments))
PARAGRAPH_SWAP = replace(significance.PARAGRAPH_SWAP, swapper=_unless_given(swap_paragraphs))
OFFICIAL = Test(
    "mt-metrics-eval's test",
    swapper=official.swap_figure,
    pooled_swapper=official.swap_pooled_pa,
    streams_by_gold=True,
    description="For each figure and language pair apart, two metrics exchange a random half of "
    "their standardised scores, or of their verdicts for segment accuracy. The weighted leads are "
    "added draw by draw, and the p-value is the share of draws that reach the observed lead.",
    citation="Deutsch et al. 2021",
    caveat="The official test of segment accuracy treats the verdicts within a segment as "
    "independent, which they are not, so it finds differences more often than its p-values say.",
)
