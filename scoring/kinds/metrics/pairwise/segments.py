"""`pdp`, `acc_eq` and `segment_pearson` on gold with gaps."""

from collections.abc import Sequence

import numpy as np

from scoring.data import Floats, Integers, Mask
from scoring.kinds.metrics import swaps
from scoring.kinds.metrics.cells import weigh_segments
from scoring.kinds.metrics.pairwise.rated import CellPairs, RatedCells
from scoring.kinds.metrics.ties import resample_thresholds
from scoring.significance.blocks import Coins, Couples, Swapper
from scoring.significance.resamples import Resampler
from scoring.significance.segment_sums import swap_sums
from scoring.vectors import (
    CANCELLED,
    LARGEST,
    centre_squares,
    cosine_of_sums,
    ratio,
    shrink,
    unit,
)


def _sum_by_segment(rated: RatedCells, segment: Integers, *terms: Floats) -> Floats:
    return np.array([np.bincount(segment, own, rated.segments) for own in terms], np.float64)


def _shrink(values: Floats) -> Floats:
    return shrink(values)[0] if len(values) else values


class Differences:
    """`pdp` against gold's `differences` on some pairs of cells."""

    def __init__(self, rated: RatedCells, pairs: CellPairs, differences: Floats) -> None:
        self._rated, self.pairs, self.gold = rated, pairs, _shrink(differences)

    def _terms(self, metric: Floats) -> Floats:
        """Each segment's sums of products, of gold's squares and of the metric's: (3, segments)."""
        products = self.gold * metric, self.gold**2, metric**2
        return _sum_by_segment(self._rated, self.pairs.segment, *products)

    def _own_terms(self, scores: Floats) -> Floats:
        return self._terms(_shrink(self.pairs.subtract(_shrink(scores))))

    def score(self, scores: Floats) -> float:
        return float(cosine_of_sums(*self._own_terms(scores).sum(axis=1)))

    def resampler(self, entries: Sequence[Floats]) -> Resampler:
        terms = np.array([self._own_terms(scores) for scores in entries])
        return lambda picks: cosine_of_sums(*weigh_segments(terms, picks))

    def swapper(self, entries: Sequence[Floats], couples: Couples) -> Swapper:
        """Return the swapper for coins (segments, draws)."""
        terms = np.array([self._terms(self.pairs.subtract(unit(scores))) for scores in entries])
        return swap_sums(terms, couples, cosine_of_sums)

    def cell_swapper(self, entries: Sequence[Floats], couples: Couples) -> Swapper:
        """Return the swapper for coins (systems, segments, draws)."""
        members, first, second = swaps.select_members(entries, couples)
        cells, gold_squares = np.array([unit(scores) for scores in members]), (self.gold**2).sum()

        def lead(heads: Mask) -> Floats:
            # A side's differences are those of the cells that it kept plus those it was given.
            kept, given = self.pairs.subtract(cells * ~heads), self.pairs.subtract(cells * heads)
            products = np.add.outer(*((own * self.gold).sum(axis=1) for own in (kept, given)))
            apart = np.add.outer(*((own * own).sum(axis=1) for own in (kept, given)))
            squares = apart + 2 * np.einsum("ap,bp->ab", kept, given)
            pdp = cosine_of_sums(
                products, gold_squares, squares * (squares > CANCELLED * apart) + 0
            )
            return pdp[first, second] - pdp[second, first]

        return lambda coins: np.array([lead(own) for own in self._rated.spread_coins(coins).T]).T


class Verdicts:
    """`acc_eq`, where each segment with two rated cells counts the same. See `ties`.

    Attributes:
        sizes: How many verdicts each segment has.
        segment: Each verdict's segment.
    """

    def __init__(self, rated: RatedCells, gold: Floats) -> None:
        self._rated, self._pairs = rated, rated.cell_pairs
        self.segment = self._pairs.segment
        self.sizes = np.bincount(self.segment, minlength=rated.segments)
        first, second = gold[self._pairs.first], gold[self._pairs.second]
        self._signs = (first > second).astype(np.int8) - (first < second)
        # A verdict's weight as a whole number, as fine as a resample's sum allows.
        self._unit = 2 ** min(52, 62 - rated.segments.bit_length())
        self._weights = self._unit // np.maximum(self.sizes, 1)

    def _gaps(self, scores: Floats) -> tuple[Floats, Mask, Mask]:
        """Return, per verdict: the metric's gap, whether gold ties, whether both agree."""
        gaps = self._pairs.subtract(scores / 2 if np.abs(scores).max() > LARGEST / 2 else scores)
        return np.abs(gaps), self._signs == 0, np.sign(gaps) * self._signs > 0

    def judge(self, scores: Floats) -> Mask:
        """Return which verdicts are correct at the smallest of the best thresholds."""
        gaps, tied, ordered = self._gaps(scores)
        thresholds = np.unique(np.append(gaps[tied], 0))
        changes = np.zeros(len(thresholds) + 1, np.int64)
        weights = self._weights[self.segment] * (tied.astype(np.int8) - ordered)
        np.add.at(changes, np.searchsorted(thresholds, gaps), weights)
        gains = changes[:-1].cumsum()
        # Each weight was rounded down by less than 1.
        best = thresholds[np.argmax(gains >= gains.max() - len(gaps))]
        return np.where(gaps <= best, tied, ordered)

    def _shares(self, scores: Floats) -> Floats:
        """What each segment adds to the figure: (1, segments)."""
        right = _sum_by_segment(self._rated, self.segment, self.judge(scores).astype(np.float64))
        return ratio(right, self.sizes * int(np.count_nonzero(self.sizes)))

    def score(self, scores: Floats) -> float:
        return min(float(self._shares(scores).sum()), 1.0)

    def resampler(self, entries: Sequence[Floats]) -> Resampler:
        gaps = (self._gaps(scores) for scores in entries)
        count_right = resample_thresholds(gaps, self.segment, self._weights)
        whole = (self._weights * self.sizes).astype(np.float64)
        return lambda picks: ratio(count_right(picks), whole[picks].sum(axis=1))

    def swapper(self, entries: Sequence[Floats], couples: Couples) -> Swapper:
        """Return the swapper for coins (segments, draws)."""
        terms = np.array([self._shares(scores) for scores in entries])
        return swap_sums(terms, couples, lambda share: share)


def resample_pearson(rated: RatedCells, gold: Floats, entries: Sequence[Floats]) -> Resampler:
    # About the median, so that an outlier does not blur the resamples that leave it out.
    x, *metrics = (small - np.median(small) for small in map(_shrink, (gold, *entries)))
    terms = np.array(
        [
            _sum_by_segment(rated, rated.segment, x * y, x * x, y * y, x, y, np.ones(len(x)))
            for y in metrics
        ]
    )

    def resample(picks: Integers) -> Floats:
        products, gold_squares, squares, gold_total, total, count = weigh_segments(terms, picks)
        return cosine_of_sums(
            products - gold_total * total / count,
            centre_squares(gold_squares, gold_total, count),
            centre_squares(squares, total, count),
        )

    return resample


def swap_pearson(
    rated: RatedCells, gold: Floats, entries: Sequence[Floats], couples: Couples
) -> Swapper:
    """Return the swapper for coins (segments, draws) or (systems, segments, draws)."""
    swap_cells = swaps.swap_pearson(gold, entries, couples)

    def swap(coins: Coins) -> Floats:
        return swap_cells(rated.spread_coins(coins))

    return swap
