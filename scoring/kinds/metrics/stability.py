"""How far a ranking of metrics depends on which MT systems took part."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scoring.data import Floats, Integers
from scoring.results import Curves
from scoring.vectors import pearson

MAX_SUBSETS = 1000
MIN_ENTRIES = 3
MIN_SIZE = 3


def stability_curves(
    losses: Mapping[str, Sequence[NDArray[Any]]], pairs: Integers, systems: int, seed: int
) -> tuple[Curves | None, Curves | None]:
    """Compute stability and rank stability, each as figure -> subset size -> mean Pearson r.

    `losses` holds, for each figure and entry, the loss on each of `pairs`, (2, pairs of systems).
    They are whole numbers, so their sums are exact and equal figures tie. A subset of systems
    without any of `pairs` has no figure, and is skipped.
    """
    tables = {
        name: np.array(rows, dtype=np.float64).T
        for name, rows in losses.items()
        if len(rows) >= MIN_ENTRIES
    }
    if not tables or systems <= MIN_SIZE:
        return None, None
    first, second = pairs
    by_value: Curves = {name: {} for name in tables}
    by_rank: Curves = {name: {} for name in tables}
    for size in range(MIN_SIZE, systems):
        members = _subsets(systems, size, seed)
        inside = members[:, first] & members[:, second]
        if not inside.any():
            continue
        inside = inside[inside.any(axis=1)].astype(np.float64)
        for name, table in tables.items():
            part, whole = inside @ table, table.sum(axis=0)
            by_value[name][size] = float(pearson(part, whole).mean())
            by_rank[name][size] = float(pearson(_ranks(part), _ranks(whole)).mean())
    return by_value, by_rank


def _ranks(values: Floats) -> Floats:
    """Mean ranks of each row's losses, up to scale and shift.

    Importing scipy.stats for its `rankdata` would take longer than all of the curves do.
    """
    rows = np.atleast_2d(values)
    # Whole numbers, so lifting each row above the last is exact, and one sort serves all.
    lifted = rows + np.arange(len(rows))[:, None] * (rows.max() + 1)
    ordered = np.sort(lifted, axis=None)
    places = ordered.searchsorted(lifted, "left") + ordered.searchsorted(lifted, "right")
    return places.astype(np.float64)


def _subsets(systems: int, size: int, seed: int) -> NDArray[np.bool_]:
    """Every subset of a size, or random ones where there are too many: (subsets, systems)."""
    if comb(systems, size) <= MAX_SUBSETS:
        chosen = np.array(list(combinations(range(systems), size)))
    else:
        keys = np.random.default_rng([seed, size]).random((MAX_SUBSETS, systems))
        chosen = keys.argsort(axis=1)[:, :size]
    members = np.zeros((len(chosen), systems), dtype=bool)
    np.put_along_axis(members, chosen, True, axis=1)
    return members
