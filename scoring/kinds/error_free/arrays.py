"""Error-free labels given as lists, arrays or a mapping from system to labels."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from scoring.data import Assessments, Gold, Predictions
from scoring.kinds.arrays import Arrays
from scoring.kinds.assessed import average_by_cell
from scoring.kinds.cell_arrays import convert_cells, derive_manifest, is_list


class ErrorFreeArrays(Arrays):
    """A gold label may be a list, with one label for each assessment."""

    def __init__(self, gold: Any) -> None:
        gold = _name_rows(gold)
        manifest = derive_manifest(gold)
        found = [
            (cell, label)
            for cell, labels in convert_cells(gold, manifest, _read_labels)
            for label in labels
            if not math.isnan(label)
        ]
        cells, labels = np.array(found).reshape(-1, 2).T
        rated = Assessments(cells.astype(np.int64), np.full(len(cells), -1), labels)
        self.gold = Gold(manifest, average_by_cell(rated.cell, labels, manifest), assessments=rated)

    def convert(self, predictions: Any, exclude_systems: tuple[str, ...]) -> Predictions:
        manifest, given = self.gold.manifest, _name_rows(predictions)
        values = np.full(manifest.shape, np.nan)
        for cell, label in convert_cells(given, manifest, _read_label, exclude_systems):
            values.flat[cell] = label
        return Predictions(values)


def _name_rows(labels: Any) -> Any:
    """Name the rows of a (systems, segments) array, so that the names sort like them."""
    if isinstance(labels, Mapping) or not is_list(labels) or not all(map(is_list, labels)):
        return labels
    width = len(str(len(labels) - 1))
    return {str(place).zfill(width): row for place, row in enumerate(labels)}


def _read_labels(item: Any) -> list[float]:
    return [_read_label(each) for each in (item if is_list(item) else [item])]


def _read_label(item: Any) -> float:
    if isinstance(item, Real | np.bool_) and (item in (0, 1) or math.isnan(item)):
        return float(item)
    raise ValueError(f"{item!r} is not a label: give True for error-free, and else False")
