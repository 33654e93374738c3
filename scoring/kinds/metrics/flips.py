"""The paired permutation test between MT systems, on which SPA is built.

Thompson et al. 2024, "Improving Statistical Significance in Human Evaluation of Automatic Metrics
via Soft Pairwise Accuracy", arXiv:2409.09598. Scores have the shape (systems, segments), and pairs
of systems come in the order of `np.triu_indices`, unless `pairs`, (2, pairs), lists them.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from scoring.data import Floats, Integers
from scoring.vectors import shrink

Flips = NDArray[np.uint8]

# The figures that are 1 − (mean loss over pairs) / permutations, and the signs of the scores whose
# sums they count. "The second system is better" needs a count of its own, as sums can tie at zero.
SIGNS = {"spa": (1,), "pa_alpha": (1, -1)}

_EPSILON = float(np.finfo(np.float64).eps)
_BLOCK_CELLS = 2**21


@lru_cache(maxsize=4)
def draw_flips(permutations: int, segments: int, seed: int) -> Flips:
    """Draw the flips behind the published figures, eight segments a byte: (permutations, bytes)."""
    rng = np.random.default_rng(seed)
    step = max(1, _BLOCK_CELLS // segments)
    blocks = []
    for start in range(0, permutations, step):
        uniform = rng.random((min(step, permutations - start), segments), np.float32)
        blocks.append(np.packbits(np.rint(uniform) == 0, axis=1, bitorder="little"))
    flips = np.concatenate(blocks)
    flips.flags.writeable = False
    return flips


def pair_differences(scores: Floats, first: Integers, second: Integers) -> tuple[Floats, Floats]:
    """Return the differences between systems in some unit, and how much of each may be rounding.

    The slack covers both the decimals that a float cannot hold and summing in any order. It is per
    cell, so that one huge score does not blur the sums that leave it out.
    """
    small = shrink(scores.ravel())[0].reshape(scores.shape)
    a, b = small[first], small[second]
    differences = a - b
    slack = 4 * (np.abs(a) + np.abs(b)) * (a != b) + scores.shape[1] * np.abs(differences)
    return differences, _EPSILON * slack


def _pair_blocks(scores: Floats, pairs: Integers | None) -> list[tuple[Integers, Integers]]:
    first, second = np.triu_indices(len(scores), 1) if pairs is None else pairs
    step = max(1, _BLOCK_CELLS // scores.shape[1])
    return [(first[i : i + step], second[i : i + step]) for i in range(0, len(first), step)]


def flipped_at_most_zero(
    scores: Floats, flips: Flips, pairs: Integers | None = None
) -> NDArray[np.bool_]:
    """Return where the flipped segments' differences sum to at most zero: (permutations, pairs)."""
    segments = scores.shape[1]
    columns = []
    for first, second in _pair_blocks(scores, pairs):
        differences, slack = pair_differences(scores, first, second)
        lowered = (differences - slack).T
        step = max(1, _BLOCK_CELLS // max(segments, len(first)))
        rows = []
        for start in range(0, len(flips), step):
            bits = np.unpackbits(flips[start : start + step], 1, segments, bitorder="little")
            rows.append(bits.astype(np.float64) @ lowered <= 0)
        columns.append(np.concatenate(rows))
    return np.concatenate(columns, axis=1)


def mean_signs(scores: Floats, pairs: Integers | None = None) -> Floats:
    """Return the sign of each pair's difference in mean score, and 0 where it is only rounding."""
    signs = []
    for first, second in _pair_blocks(scores, pairs):
        differences, slack = pair_differences(scores, first, second)
        signs.append(sign_beyond(differences.sum(axis=1), slack.sum(axis=1)))
    return np.concatenate(signs)


def system_means(scores: Floats) -> tuple[Floats, Floats]:
    """Return the systems' mean scores up to scale and shift, and their `mean_signs`."""
    signs = mean_signs(scores)
    small = shrink(scores.ravel())[0].reshape(scores.shape)
    return (small - small[0]).mean(axis=1) * signs.any(), signs


def sign_beyond(differences: Floats, slack: Floats | Integers | float) -> Floats:
    """Return the signs of the differences, and 0 where they are within `slack` of zero."""
    return np.sign(differences) * (np.abs(differences) > slack)


def count_loss(
    figure: str, gold: Sequence[Integers], side: int, metric: Integers, permutations: int
) -> Integers:
    """Return what a system pair loses, in permutations, on one of the figure's `SIGNS`.

    Args:
        figure: A key of `SIGNS`.
        gold: For each of those signs, how many of gold's flipped sums times it are at most zero.
        side: The place of the sign that `metric` is counted for.
        metric: The same count for a metric.
        permutations: How many sums there are.
    """
    if figure == "spa":
        return np.abs(gold[0] - metric)
    # A verdict is wrong where it misses gold's, or finds one where gold has none on either side.
    own, opposite, found = (
        20 * count < permutations for count in (gold[side], gold[1 - side], metric)
    )
    return permutations * ((own != found) & ~opposite)


def sum_losses(
    figure: str, gold: Sequence[Integers], metric: Sequence[Integers], permutations: int
) -> Integers:
    """Add up `count_loss` over the figure's signs. `metric` has counts for each, as `gold` has."""
    sides = range(len(SIGNS[figure]))
    losses = [count_loss(figure, gold, side, metric[side], permutations) for side in sides]
    return np.sum(losses, axis=0)


def spa_error(gold: NDArray[np.bool_], metric: NDArray[np.bool_]) -> float:
    """Return SPA's standard error over sets of flips, from two results of `flipped_at_most_zero`.

    To first order SPA is a mean of one term per permutation. Summing over pairs within that term
    accounts for the flips being shared by all pairs and by gold.
    """
    permutations, pairs = gold.shape
    gaps = gold.astype(np.int8) - metric
    terms = (gaps * np.sign(gaps.sum(axis=0)).astype(np.int8)).sum(axis=1) / pairs
    return float(terms.std() / np.sqrt(max(permutations - 1, 1)))
