"""The WMT quality-estimation task's files: model size, then a row per segment or per token."""

import re
from decimal import Decimal
from functools import partial

from scoring.data import ModelSize
from scoring.formats.names import PAIR
from scoring.formats.problems import refuse
from scoring.formats.tables.cells import bare, is_value, is_whole
from scoring.formats.tables.columns import ANNOTATIONS
from scoring.formats.tables.layout import DELIMITERS, SPACES, Head, Layout, mostly

_SENTENCE: tuple[str, ...] = ("pair", "method", "segment", "value")
_WORD: tuple[str, ...] = ("pair", "method", "side", "segment", "token", "text", "value")
_FIGURE = re.compile(r"\d{1,30}(\.\d{1,30})?(e\+?\d{1,2})?", re.ASCII | re.IGNORECASE)
_GROUPED = re.compile(r"\d{1,3}([,._ '\u00a0\u202f])\d{3}(\1\d{3})*", re.ASCII)
_MAX_ABOVE = 8


def detect(head: Head) -> Layout | None:
    for delimiter in DELIMITERS:
        rows = head.rows(delimiter)
        above = next((i for i, row in enumerate(rows[:_MAX_ABOVE]) if _is_row(row)), None)
        if above is None:
            continue
        rows, annotation = rows[above:], _find_annotation(rows[above:])
        if annotation:
            rows = [row[:annotation] + row[annotation + 1 :] for row in rows]
        for roles in (_WORD, _SENTENCE):
            if mostly(rows, partial(_fits, roles=roles, delimiter=delimiter)):
                if annotation:
                    roles = (*roles[:annotation], "annotation", *roles[annotation:])
                return _layout(head, above, delimiter, roles)
    return None


def _find_annotation(rows: list[list[str]]) -> int | None:
    """Return the place of WMT24's further field, `DA` or `MQM`, before or after the method."""

    def has_it(row: list[str], place: int) -> bool:
        width = len(_WORD) if _fits(row, _WORD, SPACES) else len(_SENTENCE)
        return len(row) > width and bare(row[place]).upper() in ANNOTATIONS

    return next((place for place in (1, 2) if mostly(rows, partial(has_it, place=place))), None)


def _is_row(row: list[str]) -> bool:
    """Whether a line is meant as a row, be it a broken one, rather than as part of the header."""
    if len(row) < 2:
        return False
    words = " ".join(row).split()
    return bool(words and PAIR.fullmatch(bare(words[0]))) or (
        len(row) in (4, 7) and is_whole(row[-2]) and is_value(row[-1])
    )


def _fits(row: list[str], roles: tuple[str, ...], delimiter: str) -> bool:
    if roles is _SENTENCE and len(row) == 3 and PAIR.fullmatch(bare(row[0])):
        # A row that lacks a field, so that the reader can say so.
        return is_value(row[-1])
    if len(row) < len(roles) or (len(row) > len(roles) and delimiter != SPACES):
        return False
    if roles is _WORD:
        side = bare(row[-5])
        return is_whole(row[-3]) and (side == "MT" or (is_whole(row[-4]) and side.isalpha()))
    if PAIR.fullmatch(bare(row[0])):
        return is_whole(row[-2]) or is_value(row[-1])
    return bare(row[0]).isalpha() and not is_value(row[0]) and is_whole(row[-2])


def _layout(head: Head, above: int, delimiter: str, roles: tuple[str, ...]) -> Layout:
    start = head.body[above][0]
    if "token" in head.schema.roles and "token" not in roles:
        refuse(
            head.name,
            "these rows are per segment, but this task expects one per token: "
            "pair, method, MT, segment, token index, token, OK or BAD",
            start,
        )
    if "token" in roles and "token" not in head.schema.roles:
        refuse(head.name, "these rows tag tokens, but this task expects one per segment", start)

    size, warnings = read_size_header(head, above)
    labels = {
        "value": head.schema.value_name,
        "side": "MT",
        "token": "token index",
        "text": "token",
    }
    return Layout(
        start,
        delimiter,
        tuple(labels.get(role, role) for role in roles),
        {role: place for place, role in enumerate(roles) if role != "text"},
        spaced=roles.index("method"),
        quoting=delimiter in ",;",
        official=True,
        size=size,
        warnings=warnings,
    )


def read_size_header(head: Head, above: int) -> tuple[ModelSize | None, tuple[str, ...]]:
    """Return the model's size in the first `above` lines, and a warning if it is unreadable."""
    header = [bare(line.strip().strip("\t ,;")) for _, line in head.body[:above]]
    # A title has several words; a single one, such as `unknown`, holds a figure's place.
    header = [line for line in header if line[:1].isdigit() or len(line.split()) == 1]
    while len(header) > 3 and not header[0][:1].isdigit():
        del header[0]
    figures = [_parse_figure(line) for line in header]
    size = None
    if len(figures) in (2, 3) and any(figure is not None for figure in figures):
        size = ModelSize(*figures)
    if not header or (size is not None and None not in figures):
        return size, ()
    return size, (
        "The model size is left out where it could not be read: the header is two or three "
        "whole numbers, one a line (bytes on disk, parameters, ensemble size).",
    )


def _parse_figure(text: str) -> int | None:
    """Return a header's whole number, if it fits the signed 64 bits that a database column has."""
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    text = text.replace(",", ".")
    if not _FIGURE.fullmatch(text):
        return None
    number = Decimal(text)
    return int(number) if number < 2**63 and number == int(number) else None
