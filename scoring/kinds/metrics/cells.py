"""The correlations over single translations, and resamples of given system-level scores.

Gold and each metric have the shape (systems, segments). Sums avoid BLAS, as in `vectors`.
"""

from collections.abc import Sequence

import numpy as np

from scoring.data import Floats, Integers
from scoring.kinds.metrics.flips import sign_beyond
from scoring.significance.blocks import Couples, Swapper
from scoring.significance.resamples import Resampler, tally
from scoring.significance.segment_sums import swap_sums
from scoring.vectors import CANCELLED, centre_squares, cosine_of_sums, pearson, shrink, unit


def _shrink(scores: Floats) -> Floats:
    return shrink(scores.ravel())[0].reshape(scores.shape)


def _centre_segments(scores: Floats) -> Floats:
    """Subtract each segment's mean, which leaves exact zeros where its scores are equal.

    With N systems, the sum of two differences' products over all pairs of systems is N times the
    sum of the centred scores' products. So PDP needs no pairs.
    """
    centred = scores - scores[0]
    return centred - centred.mean(axis=0)


def _differences(scores: Floats) -> Floats:
    return _shrink(_centre_segments(_shrink(scores)))


def _products(gold: Floats, metric: Floats) -> Floats:
    """Each segment's sums of products, of gold's squares and of the metric's: (3, segments)."""
    return np.array([gold * metric, gold * gold, metric * metric]).sum(axis=1)


def weigh_segments(terms: Floats, picks: Integers) -> Floats:
    """(entries, sums, segments) -> each resample's sums, (sums, entries, draws)."""
    return np.einsum("eks,ds->ked", terms, tally(picks, terms.shape[2]).astype(np.float64))


def pdp(gold: Floats, metric: Floats) -> float:
    """Pairwise difference Pearson, and 0 where either side ties every segment's systems."""
    return float(cosine_of_sums(*_products(_differences(gold), _differences(metric)).sum(axis=1)))


def resample_pdp(gold: Floats, entries: Sequence[Floats]) -> Resampler:
    truth = _differences(gold)
    terms = np.array([_products(truth, _differences(metric)) for metric in entries])
    return lambda picks: cosine_of_sums(*weigh_segments(terms, picks))


def swap_pdp(gold: Floats, entries: Sequence[Floats], couples: Couples) -> Swapper:
    truth = _differences(gold)
    standardised = (unit(metric.ravel()).reshape(metric.shape) for metric in entries)
    terms = np.array([_products(truth, _centre_segments(metric)) for metric in standardised])
    return swap_sums(terms, couples, cosine_of_sums)


def resample_segment_pearson(gold: Floats, entries: Sequence[Floats]) -> Resampler:
    # About the median, so that an outlier does not blur the resamples that leave it out.
    truth, *metrics = (small - np.median(small) for small in map(_shrink, (gold, *entries)))
    terms = np.array(
        [[*_products(truth, metric), truth.sum(axis=0), metric.sum(axis=0)] for metric in metrics]
    )

    def resample(picks: Integers) -> Floats:
        products, gold_squares, squares, gold_total, total = weigh_segments(terms, picks)
        shared = products - gold_total * total / gold.size
        return cosine_of_sums(
            shared,
            centre_squares(gold_squares, gold_total, gold.size),
            centre_squares(squares, total, gold.size),
        )

    return resample


def resample_given(gold: Floats, given: Sequence[Floats], figure: str) -> Resampler:
    """`pa` or `system_pearson` of fixed system scores, each (systems,), against resampled gold."""
    small = _shrink(gold)
    truth = np.array([small - small[0], np.abs(small - small[0])])
    first, second = np.triu_indices(len(gold), 1)
    scores = np.array(given)[:, None]

    def resample(picks: Integers) -> Floats:
        sums, sizes = weigh_segments(truth, picks).transpose(1, 2, 0).copy()
        slack = CANCELLED * (sizes[:, first] + sizes[:, second])
        signs = sign_beyond(sums[:, first] - sums[:, second], slack)
        if figure == "pa":
            return (np.sign(scores[..., first] - scores[..., second]) == signs).mean(axis=-1)
        return pearson(sums * signs.any(axis=1, keepdims=True), scores)

    return resample
