"""Pairwise accuracy with tie calibration (`acc_eq`), exact over all pairs and all thresholds.

Deutsch et al. 2023, "Ties Matter", arXiv:2305.14324. Scores have the shape (systems, segments).
Raising the threshold past a pair's gap wins the pair if gold ties it, and loses it if the metric
had it in gold's order. No other pair changes, so the best threshold follows from sorted gaps.
"""

from collections.abc import Iterable, Sequence
from math import comb

import numpy as np

from scoring.data import Floats, Integers, Mask
from scoring.significance.resamples import Resampler, tally
from scoring.vectors import LARGEST


def _gaps(gold: Floats, metric: Floats) -> tuple[Floats, Mask, Mask]:
    """Return, per pair and segment: the metric's gap, whether gold ties, whether both agree."""
    if np.abs(metric).max() > LARGEST / 2:
        metric = metric / 2
    gaps, tied, ordered = [], [], []
    for i in range(len(gold) - 1):
        gap = metric[i] - metric[i + 1 :]
        above, below = gold[i] > gold[i + 1 :], gold[i] < gold[i + 1 :]
        gaps.append(np.abs(gap))
        tied.append(~(above | below))
        ordered.append((above & (gap > 0)) | (below & (gap < 0)))
    return np.concatenate(gaps), np.concatenate(tied), np.concatenate(ordered)


def _calibrate(gaps: Floats, tied: Mask, ordered: Mask) -> tuple[float, int]:
    """Return the smallest of the best thresholds, and the number of correct verdicts at it."""
    wins, losses = np.sort(gaps[tied]), np.sort(gaps[ordered])
    gains = np.arange(1, len(wins) + 1) - np.searchsorted(losses, wins, side="right")
    gain = int(gains.max(initial=0))
    return float(wins[gains.argmax()]) if gain else 0.0, len(losses) + gain


def acc_eq(gold: Floats, metric: Floats) -> float:
    """Return the share of correct verdicts at the metric's best threshold."""
    gaps, tied, ordered = _gaps(gold, metric)
    return _calibrate(gaps, tied, ordered)[1] / gaps.size


def correct_verdicts(gold: Floats, metric: Floats) -> Mask:
    """Return where the metric orders or ties two systems as gold does: (system pairs, segments).

    The threshold is the smallest of the best ones, as in mt-metrics-eval. The mean is `acc_eq`.
    """
    gaps, tied, ordered = _gaps(gold, metric)
    return np.where(gaps <= _calibrate(gaps, tied, ordered)[0], tied, ordered)


def resample_thresholds(
    entries: Iterable[tuple[Floats, Mask, Mask]], segment: Integers, weights: Integers
) -> Resampler:
    """Return picks -> the weight of the correct verdicts at each resample's own best threshold.

    Each of `entries` is as `_gaps` gives it, and `segment` holds each verdict's segment in the same
    shape. `weights` gives the weight of one verdict in each segment, in a type that holds any sum.
    """
    from scoring.kernels.weighted import best_running_sum

    segments, sweeps = len(weights), []
    for gaps, tied, ordered in entries:
        # Losses come first among equal gaps, so no peak stops half-way through a threshold.
        # A last bit on the gap's own bits says so, which spares a slow stable sort.
        bits = gaps.view(np.uint64) << 1
        order = np.argsort(np.concatenate([bits[ordered], bits[tied] | 1]))
        owners = np.concatenate([segment[ordered], segments + segment[tied]])
        start = np.bincount(segment[ordered], minlength=segments)
        sweeps.append((owners[order].astype(np.int32), start))

    def resample(picks: Integers) -> Floats:
        drawn = (tally(picks, segments) * weights).T
        steps = np.ascontiguousarray(np.concatenate([-drawn, drawn]), weights.dtype)
        return np.array([start @ drawn + best_running_sum(steps, rows) for rows, start in sweeps])

    return resample


def resample_acc_eq(gold: Floats, entries: Sequence[Floats]) -> Resampler:
    """Return the resampler of `acc_eq`."""
    systems, segments = gold.shape
    segment = np.broadcast_to(np.arange(segments), (comb(systems, 2), segments))
    weights: Integers = np.ones(segments, np.int32 if segment.size < 2**31 else np.int64)
    count_right = resample_thresholds((_gaps(gold, own) for own in entries), segment, weights)
    return lambda picks: count_right(picks) / segment.size
