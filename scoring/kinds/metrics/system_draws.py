"""The system-level figures on many draws at once, from scores on a grid."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from scoring.data import Floats, Integers
from scoring.kernels import RUN
from scoring.kinds.metrics.flips import SIGNS, Flips, sign_beyond, sum_losses
from scoring.kinds.metrics.grids import Grid, whole
from scoring.significance.resamples import Resampler, tally
from scoring.vectors import pearson, shrink


def zero_if_tied(sums: Floats, segments: int) -> Floats:
    """Return the system sums, (..., systems), or zeros where they differ only by rounding."""
    return sums * (np.ptp(sums, axis=-1, keepdims=True) > segments)


def _pair_signs(sums: Floats, segments: int) -> Floats:
    first, second = np.triu_indices(sums.shape[-1], 1)
    return sign_beyond(sums[..., first] - sums[..., second], segments)


def figure_of_sums(figure: str, gold: tuple[Floats, Floats], sums: Floats, segments: int) -> Floats:
    """Return `pa` or `system_pearson` of whole-number system sums, (..., systems).

    `gold` is its `system_means`, and each sum is of `segments` rounded cells.
    """
    if figure == "pa":
        return (_pair_signs(sums, segments) == gold[1]).mean(axis=-1)
    return pearson(gold[0], zero_if_tied(np.ascontiguousarray(sums), segments))


def _scale(scores: Floats) -> Floats:
    """Subtract each segment's lowest score, and scale any resample's sum into [0, 1]."""
    small = shrink(scores.ravel())[0].reshape(scores.shape)
    small -= small.min(axis=0)
    return small / (small.max() or 1.0) / scores.shape[1]


def resample_means(gold: Floats, entries: Sequence[Floats], figure: str) -> Resampler:
    """Return the resampler of `pa` or `system_pearson`."""
    segments = gold.shape[1]
    rounded = [whole(_scale(scores)) for scores in (gold, *entries)]

    def resample(picks: Integers) -> Floats:
        weights = tally(picks, segments).astype(np.float64)
        truth, *sums = (np.einsum("ds,ns->dn", weights, scores) for scores in rounded)
        reference = (
            zero_if_tied(np.ascontiguousarray(truth), segments),
            _pair_signs(truth, segments),
        )
        return np.array([figure_of_sums(figure, reference, own, segments) for own in sums])

    return resample


def resample_flipped(
    gold: Floats, entries: Sequence[Floats], figure: str, flips: Flips
) -> Resampler:
    """Return the resampler of `spa` or `pa_alpha`, which applies `flips` to each resample."""
    from scoring.kernels.products import pack_flips
    from scoring.kernels.resampled import count_resampled

    permutations, (systems, segments) = len(flips), gold.shape
    packed, fractions = pack_flips(flips, segments), [_scale(own) for own in (gold, *entries)]
    narrow = Grid.narrow(flips, RUN / segments)
    resolved = np.array([narrow.resolves(own) for own in fractions])
    batches = [
        (side, grid, chosen, [grid.round(sign * own) for own in compress(fractions, chosen)])
        for side, sign in enumerate(SIGNS[figure])
        for grid, chosen in ((narrow, resolved), (Grid.wide(flips), ~resolved))
        if chosen.any()
    ]

    def resample(picks: Integers) -> Floats:
        lanes = np.ascontiguousarray(picks.T)
        shape = len(SIGNS[figure]), len(resolved), systems * (systems - 1) // 2, len(picks)
        counts = np.empty(shape, np.int64)
        for side, grid, chosen, scores in batches:
            counts[side, chosen] = count_resampled(
                scores, lanes, packed, permutations, grid.shift, grid.tolerance
            )
        lost = sum_losses(figure, [*counts[:, 0]], [*counts[:, 1:]], permutations)
        return 1 - lost.mean(axis=1) / permutations

    return resample
