"""One number, label, line of tags or id per segment, in the test set's order."""

import re
from itertools import islice

from scoring.formats.tables.cells import is_value
from scoring.formats.tables.layout import WHOLE_LINE, Head, Layout, mostly
from scoring.formats.tables.values import split_tags

_WHOLE_NUMBER_LINE = re.compile(r"^[ \t]*+[-+\u2212]?\d++[ \t\r,;]*+$", re.MULTILINE)


def detect(head: Head) -> Layout | None:
    """Recognise one value a line."""
    rows = [[line.rstrip("\t ,;")] for _, line in head.body]
    return layout(head) if mostly(rows, lambda row: is_value(row[0])) else None


def detect_tags(head: Head) -> Layout | None:
    """Recognise a segment's tags a line."""
    rows = [split_tags(line[:200])[:3] for _, line in head.body]
    if not mostly(rows, lambda row: bool(row) and all(map(is_value, row))):
        return None
    return Layout(head.body[0][0], WHOLE_LINE, ("value",), {"value": 0})


def detect_words(head: Head) -> Layout | None:
    """Take one word a line as a plain file, so that the refusal says what is wrong with each."""
    rows = [[line.strip()] for _, line in head.body]
    is_words = mostly(rows, lambda row: is_value(row[0]) or not re.search(r"[\s,;]", row[0]))
    return layout(head) if is_words else None


def layout(head: Head) -> Layout:
    number, first = head.body[0]
    if head.schema.values is None:
        return Layout(number, WHOLE_LINE, ("segment",), {"segment": 0})
    zero = first.strip().rstrip(",;") == "0" and len(head.body) > 1
    # pandas writes a score of zero as 0.0, and the name of an unnamed column as 0.
    wholes = (
        found
        for piece in head.text.pieces()
        for found in _WHOLE_NUMBER_LINE.finditer(piece.decode())
    )
    zero = zero and len(list(islice(wholes, 2))) == 1
    return Layout(number, WHOLE_LINE, ("value",), {"value": 0}, zero_may_be_header=zero)
