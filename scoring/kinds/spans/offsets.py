"""Fitting a file's spans to the lengths of the translations. Nothing here sees gold."""

from dataclasses import replace

import numpy as np

from scoring.data import Manifest, Mask, Spans
from scoring.formats.names import counted
from scoring.formats.problems import Ints, Problems
from scoring.formats.tables.rows import Rows
from scoring.kinds.spans.span_lists import UNKNOWN_LENGTH, cell_lengths

_CODE_POINTS = "Unicode code points, as Python's len() and slices do"
# The manifest's field and the rows' column for each unit that offsets may be counted in by mistake.
_OTHER_UNITS = {
    "UTF-16 units, as in JavaScript": ("utf16_lengths", "utf16 length"),
    "UTF-8 bytes": ("utf8_lengths", "utf8 length"),
}


def fit_spans(
    rows: Rows, cells: Ints, manifest: Manifest, problems: Problems, warnings: list[str]
) -> Rows:
    """Return the rows with every span inside its translation, and each omission as a span.

    Every row has a cell. A span past the end is refused in WMT26's files, and cut in all others.
    """
    spans = rows.spans
    assert spans is not None
    lengths = _find_lengths(rows, cells, manifest, "lengths", "length")
    lengths = np.full(len(rows), UNKNOWN_LENGTH) if lengths is None else lengths
    _warn_of_other_texts(rows, lengths, problems, warnings)
    limits = lengths[spans.owner]
    if (past := spans.end > limits).any():
        unit = _find_unit(rows, cells, manifest, past)
        if rows.layout.lists_items:
            _refuse_past_end(rows, limits, past, unit, problems)
        warnings.append(problems.prefix + _describe_cut(rows, limits, past, unit))
        kept = spans.start <= limits
        end = np.minimum(spans.end, limits).astype(np.int32)
        spans = Spans(spans.owner[kept], spans.start[kept], end[kept], spans.major[kept])
    if "omission" in rows:
        spans = _add_omissions(
            spans, rows["omission"], cell_lengths(manifest)[cells].astype(np.int64)
        )
    return replace(rows, spans=spans)


def _find_lengths(
    rows: Rows, cells: Ints, manifest: Manifest, field: str, column: str
) -> Ints | None:
    """Return each row's length in one unit: the test set's, else that of the row's own text."""
    if manifest.lengths:
        known = getattr(manifest, field)
        return np.array(known, np.int64)[cells] if known else None
    return rows.columns.get(column)


def _warn_of_other_texts(
    rows: Rows, lengths: Ints, problems: Problems, warnings: list[str]
) -> None:
    """A few texts differ by their quoting in real files. Many are other texts, or other ids."""
    if "length" not in rows:
        return
    differing = np.flatnonzero(rows["length"] != lengths)
    if 4 * len(differing) > len(rows):
        warnings.append(
            f"{problems.prefix}Warning: {len(differing):,} of {counted(len(rows), 'translation')} "
            f"differ in length from the test set's, from line {rows.lines[differing[0]]} on. "
            "Offsets must count in the test set's texts, untokenised."
        )


def _find_unit(rows: Rows, cells: Ints, manifest: Manifest, past: Mask) -> str:
    """Return the unit in which every span that is past the end would fit, if there is one."""
    assert rows.spans is not None
    owners, ends = rows.spans.owner[past], rows.spans.end[past]
    for unit, names in _OTHER_UNITS.items():
        lengths = _find_lengths(rows, cells, manifest, *names)
        if lengths is not None and (ends <= lengths[owners]).all():
            return unit
    return ""


def _describe_span(rows: Rows, limits: Ints, at: int) -> str:
    spans = rows.spans
    assert spans is not None
    return (
        f"{rows.describe(spans.owner[at])}: the span [{spans.start[at]}, {spans.end[at]}) ends "
        f"past the translation's {counted(limits[at], 'character')}"
    ).removeprefix(": ")


def _refuse_past_end(rows: Rows, limits: Ints, past: Mask, unit: str, problems: Problems) -> None:
    spans = rows.spans
    assert spans is not None

    def describe(at: int) -> str:
        mend = f"offsets count {_CODE_POINTS}"
        if spans.start[at] == limits[at] == spans.end[at] - 1:
            mend = "give an omission under the key 'omission'"
        elif unit:
            mend = f"the offsets look like {unit}, but must count {_CODE_POINTS}"
        return f"{_describe_span(rows, limits, at)}: {mend}"

    problems.add_each(np.flatnonzero(past), describe, rows.lines[spans.owner])
    problems.check()


def _describe_cut(rows: Rows, limits: Ints, past: Mask, unit: str) -> str:
    assert rows.spans is not None
    first = int(past.argmax())
    mend = f"The offsets look like {unit}, but must" if unit else "Offsets"
    return (
        f"Warning: spans that end past their translation are cut to its length: {past.sum():,} in "
        f"all, first on line {rows.lines[rows.spans.owner[first]]} "
        f"({_describe_span(rows, limits, first)}). {mend} count {_CODE_POINTS}."
    )


def _add_omissions(spans: Spans, omissions: Ints, lengths: Ints) -> Spans:
    """`omissions` is 0 for none, 1 for a minor one and 2 for a major one. Each comes last."""
    rows = np.flatnonzero(omissions)
    places = np.searchsorted(spans.owner, rows, side="right")
    return Spans(
        np.insert(spans.owner, places, rows),
        np.insert(spans.start, places, lengths[rows]),
        np.insert(spans.end, places, lengths[rows] + 1),
        np.insert(spans.major, places, omissions[rows] > 1),
    )
