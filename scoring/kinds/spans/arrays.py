"""Error spans given as plain lists, or as WMT26's objects."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from scoring.data import Assessments, Gold, Predictions, Spans
from scoring.kinds.arrays import Arrays
from scoring.kinds.cell_arrays import convert_cells, derive_manifest, is_list
from scoring.kinds.spans.span_lists import (
    UNKNOWN_LENGTH,
    count_gold_spans,
    count_predicted_spans,
)

_Span = tuple[int, int, bool]
_IS_MAJOR = {"minor": False, "major": True, "critical": True}
_SPAN_KEYS = ("start", "end", "severity")


class SpanArrays(Arrays):
    """A translation's annotation is a list of spans, or a mapping with `errors` and `omission`.

    A span is (start, end, severity), or a mapping with those keys. In gold, a translation may have
    a list of annotations.
    """

    def __init__(self, gold: Any) -> None:
        manifest = derive_manifest(gold)
        found = [
            (cell, spans)
            for cell, annotations in convert_cells(gold, manifest, _read_annotations)
            for spans in annotations
        ]
        cells = np.array([cell for cell, _ in found], np.int64)
        spans = _collect(enumerate(spans for _, spans in found))
        rated = Assessments(cells, np.full(len(cells), -1), np.full(len(cells), np.nan), spans)
        self.gold = Gold(manifest, count_gold_spans(rated, manifest), assessments=rated)

    def convert(self, predictions: Any, exclude_systems: tuple[str, ...]) -> Predictions:
        manifest = self.gold.manifest
        found = dict(convert_cells(predictions, manifest, _read_annotation, exclude_systems))
        spans, cells = _collect(found.items()), np.array(list(found), np.int64)
        return Predictions(count_predicted_spans(spans, cells, manifest), spans=spans)


def _collect(owned: Iterable[tuple[int, list[_Span]]]) -> Spans:
    rows = [(owner, *span) for owner, spans in owned for span in spans]
    owner, start, end, major = np.array(rows, np.int64).reshape(-1, 4).T
    return Spans(owner, start, end, major > 0)


def _is_annotation(item: Any) -> bool:
    if isinstance(item, Mapping):
        return "errors" in item
    return is_list(item) and all(is_list(each) or isinstance(each, Mapping) for each in item)


def _read_annotations(item: Any) -> list[list[_Span]]:
    several = is_list(item) and len(item) and all(map(_is_annotation, item))
    return [_read_annotation(each) for each in (item if several else [item])]


def _read_annotation(item: Any) -> list[_Span]:
    errors, omission = item, None
    if isinstance(item, Mapping):
        errors, omission = item.get("errors"), item.get("omission")
    if not is_list(errors):
        raise ValueError(f"{item!r} is not a list of spans")
    spans = [_read_span(span) for span in errors]
    if omission is not None:
        spans.append((UNKNOWN_LENGTH, UNKNOWN_LENGTH + 1, _is_major(omission)))
    return spans


def _read_span(span: Any) -> _Span:
    fields = [span.get(key) for key in _SPAN_KEYS] if isinstance(span, Mapping) else span
    if not is_list(fields) or len(fields) != len(_SPAN_KEYS):
        raise ValueError(f"{span!r} is not a span: give (start, end, severity)")
    start, end, severity = fields
    if not (isinstance(start, Integral) and isinstance(end, Integral)):
        raise ValueError(f"the offsets of {span!r} are not whole numbers")
    if not 0 <= int(start) <= int(end) < UNKNOWN_LENGTH:
        raise ValueError(f"the offsets of {span!r} are negative, reversed or too large")
    return int(start), int(end), _is_major(severity)


def _is_major(severity: Any) -> bool:
    if str(severity).lower() not in _IS_MAJOR:
        raise ValueError(f"unknown severity {severity!r}: give minor, major or critical")
    return _IS_MAJOR[str(severity).lower()]
