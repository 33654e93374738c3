"""The WMT metrics task's submissions, for segments or for systems."""

import re
from functools import partial

from scoring.formats.names import PAIR
from scoring.formats.tables.cells import bare, is_value
from scoring.formats.tables.layout import DELIMITERS, Head, Layout, Schema, mostly

_START = ("metric", "pair", "test set")
_SEGMENTS = (*_START, "domain", "document", "reference", "system", "segment", "score")
_SYSTEMS = (*_START, "domain", "reference", "system", "score")
_SEGMENTS_2021 = (*_START, "reference", "system", "segment", "score")
_SYSTEMS_2021 = (*_START, "reference", "system", "score")
_ROLES = {"metric": "method", "score": "value"}
_UNUSED = ("test set", "document")
_REFERENCE = re.compile(r"(synthetic_)?ref.*|src|source", re.IGNORECASE)


def detect(head: Head) -> Layout | None:
    for delimiter in DELIMITERS:
        rows = head.rows(delimiter)
        for fields in (_SEGMENTS, _SEGMENTS_2021, _SYSTEMS, _SYSTEMS_2021):
            if mostly(rows, partial(_fits, fields=fields, schema=head.schema)):
                roles = {_ROLES.get(f, f): i for i, f in enumerate(fields) if f not in _UNUSED}
                return Layout(head.body[0][0], delimiter, fields, roles, counts_from_one=True)
    return None


def _fits(row: list[str], fields: tuple[str, ...], schema: Schema) -> bool:
    if len(row) != len(fields) or (PAIR.fullmatch(bare(row[0])) and bare(row[2]).lower() == "mt"):
        return False
    if not (PAIR.fullmatch(bare(row[1])) and is_value(row[-1])):
        return False
    fourth, fifth = (bool(_REFERENCE.fullmatch(bare(cell))) for cell in row[3:5])
    if fields is _SEGMENTS_2021:
        # As wide as later years' rows of systems, whose names may be numbers.
        return schema.is_id(row[5]) and (fourth or not (fifth or bare(row[4]) == "all"))
    return fields is not _SYSTEMS_2021 or fourth or bare(row[3]) == "all"
