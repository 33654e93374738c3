"""Scores as whole numbers, for work on many draws at once.

Sums of whole numbers are exact in any order, so a result cannot depend on threads, on blocks or on
which other entries are computed alongside. Rounding moves a difference of two cells by at most one
step, so a sum of n differences within n steps of zero counts as zero, and every true tie stays one.

`fractions` are scores of the shape (systems, segments), scaled so that every sum that will be
taken of them, and every difference of two systems' sums, lies within ±1.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scoring.data import Floats, Integers
from scoring.kernels import RUN
from scoring.kinds.metrics.flips import Flips

# Leaves room for the tolerance in 32 bits.
_NARROW_STEPS = 2**31 - 2**25
# Exact in float64, and coarse enough for the tolerance to cover decimals that a float cannot hold.
_WIDE_STEPS = 2**44
# A grid resolves scores if its tolerance is below this share of a flipped sum's standard
# deviation. A system pair's p-value then moves by about 0.002 at most.
_COARSEST = 0.005


def whole(fractions: Floats) -> Floats:
    """Round to whole numbers of the wide grid's steps, held as floats."""
    return np.rint(fractions * _WIDE_STEPS)


@dataclass(frozen=True)
class Grid:
    """The whole numbers that hold flipped sums: `steps` to the unit.

    Up to `tolerance` steps of a sum may be rounding.
    Cells have `shift` more bits, which are dropped from the sum of each RUN of them.
    """

    dtype: type[np.signedinteger]
    steps: int
    shift: int
    tolerance: int

    @classmethod
    def wide(cls, flips: Flips) -> Self:
        """Return the 64-bit grid, which resolves all scores."""
        return cls(np.int64, _WIDE_STEPS, 0, _most_flipped(flips))

    @classmethod
    def narrow(cls, flips: Flips, run_bound: float) -> Self:
        """Return the 32-bit grid, which is twice as fast.

        No RUN of one system's fractions may sum to more than `run_bound`.
        """
        shift = max(0, int(-np.log2(run_bound)))
        tolerance = -(-_most_flipped(flips) // 2**shift)
        if shift:
            # A swapped sum has three terms, and each loses less than a step in every run.
            tolerance += 3 * -(-8 * flips.shape[1] // RUN)
        return cls(np.int32, _NARROW_STEPS, shift, tolerance)

    @classmethod
    def unshifted(cls, narrow: bool, tolerance: int) -> Self:
        """Return a grid of 32 or else 64 bits whose sums drop nothing."""
        if narrow:
            return cls(np.int32, _NARROW_STEPS, 0, tolerance)
        return cls(np.int64, _WIDE_STEPS, 0, tolerance)

    def round(self, fractions: Floats) -> Integers:
        return np.rint(fractions * (self.steps << self.shift)).astype(self.dtype, order="C")

    def resolves(self, fractions: Floats) -> bool:
        """Return whether the grid is fine enough: not for a far outlier or a very long test set."""
        lengths = np.concatenate(
            [np.linalg.norm(row - fractions[i + 1 :], axis=1) for i, row in enumerate(fractions)]
        )
        return self.resolves_lengths(lengths)

    def resolves_lengths(self, lengths: Floats) -> bool:
        """Like `resolves`, from the Euclidean length of each system pair's differences."""
        spread = lengths[lengths > 0].min(initial=np.inf) / 2
        return bool(self.tolerance <= _COARSEST * self.steps * spread)


def _most_flipped(flips: Flips) -> int:
    return int(np.bitwise_count(flips).sum(axis=1).max())
