"""Operations on `Spans` that the scorer, the reader and the Python API share."""

import numpy as np

from scoring.data import Assessments, Floats, Integers, Manifest, Spans
from scoring.kinds.assessed import average_by_cell

# Stands for a translation's length where the test set has no texts. Omissions then lie past every
# other span, and so still meet only each other.
UNKNOWN_LENGTH = 2**31 - 2


def cell_lengths(manifest: Manifest) -> Integers:
    """Return each translation's length: (cells,)."""
    if manifest.lengths:
        return np.array(manifest.lengths, np.int64)
    return np.full(manifest.cell_count, UNKNOWN_LENGTH)


def select_spans(spans: Spans, owners: Integers) -> Spans:
    """Return the spans of these owners in their order, with each owner numbered by its place."""
    first, stop = np.searchsorted(spans.owner, [owners, owners + 1])
    counts = stop - first
    owner = np.repeat(np.arange(len(owners)), counts)
    kept = np.arange(len(owner)) + (stop - np.cumsum(counts))[owner]
    return Spans(owner, spans.start[kept], spans.end[kept], spans.major[kept])


def count_gold_spans(rated: Assessments, manifest: Manifest) -> Floats:
    """Return a gold's values: each translation's mean number of spans, or NaN if it is unrated."""
    assert rated.spans is not None
    counts = np.bincount(rated.spans.owner, minlength=len(rated))
    return average_by_cell(rated.cell, counts, manifest)


def count_predicted_spans(spans: Spans, cells: Integers, manifest: Manifest) -> Floats:
    """Return an entry's values: the number of spans in each of `cells`, and NaN elsewhere."""
    counts = np.bincount(spans.owner, minlength=manifest.cell_count)
    return average_by_cell(cells, counts[cells], manifest)
