"""Error spans in rows: a table with a header, WMT23's rows, and mt-metrics-eval's ratings.

WMT25's span file and WMT23's gold are such tables.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from scoring.formats.dialects import table, wmt_qe
from scoring.formats.dialects.span_cells import convert_spans, read_lists, read_rating
from scoring.formats.names import PAIR, listing
from scoring.formats.problems import refuse
from scoring.formats.tables.blocks import Block, Column
from scoring.formats.tables.cells import Faults, bare
from scoring.formats.tables.columns import normal
from scoring.formats.tables.layout import Head, Layout, Purpose, mostly
from scoring.formats.tables.texts import unquote

LISTS = ("starts", "ends", "severities")
_WMT23_ROLES = ("pair", "method", "segment", "translation", *LISTS)
_WMT23_NAMES = {"sid", "mt", "startid"}
_RATING = re.compile(r'None$|\{.*"errors"')
_MAX_ABOVE = 8


def detect_table(head: Head) -> Layout | None:
    """Recognise a header. No one column is the value, so none is looked for."""
    layout = table.detect(replace(head, schema=replace(head.schema, values=None)))
    if layout is None:
        return None
    if head.schema.values and (missing := [role for role in LISTS if role not in layout.roles]):
        refuse(
            head.name,
            f"no column is called {listing(map(repr, missing))}, but this task expects error "
            f"spans: use the columns '{head.schema.example}'",
            layout.start - 1,
        )
    is_wmt23 = set(map(normal, layout.fields)) >= _WMT23_NAMES
    return _with_lists(head, layout, layout.header or "", is_wmt23=is_wmt23)


def detect_wmt23(head: Head) -> Layout | None:
    """Recognise WMT23's and WMT24's rows, with or without the model's size above them."""
    for delimiter in "\t;,":
        rows = head.rows(delimiter)
        fits = partial(_is_wmt23_row, head)
        above = next((at for at, row in enumerate(rows[:_MAX_ABOVE]) if _starts_row(row)), None)
        if above is not None and mostly(rows[above:], fits):
            size, warnings = wmt_qe.read_size_header(head, above)
            number, line = head.body[above]
            layout = Layout(
                number,
                delimiter,
                _WMT23_ROLES,
                {role: at for at, role in enumerate(_WMT23_ROLES) if role in head.schema.roles},
                quoting=delimiter != "\t",
                official=True,
                size=size,
                warnings=warnings,
            )
            return _with_lists(head, layout, line, is_wmt23=True)
    return None


def detect_ratings(head: Head) -> Layout | None:
    """Recognise a `.seg.rating` file: a block of lines for each system, and a line a segment."""
    if not mostly(head.rows("\t"), lambda row: len(row) in (2, 3) and bool(_RATING.match(row[1]))):
        return None
    is_gold = head.schema.purpose is Purpose.GOLD
    return Layout(
        head.body[0][0],
        "\t",
        ("system", "rating", "rater"),
        {"system": 0, "rating": 1},
        optional=1,
        quoting=False,
        convert=partial(convert_spans, ("rating",), read_rating, is_gold),
    )


def _starts_row(row: list[str]) -> bool:
    return len(row) > 2 and (bool(PAIR.fullmatch(bare(row[0]))) or len(row) == len(_WMT23_ROLES))


def _is_wmt23_row(head: Head, row: list[str]) -> bool:
    if len(row) != len(_WMT23_ROLES) or not head.schema.is_id(row[2]):
        return False
    # Seven fields of word tags end in an index, a token and a tag.
    return bare(row[4]).lstrip("[-")[:1].isdigit() and bare(row[5]).lstrip("[-")[:1].isdigit()


def _with_lists(head: Head, layout: Layout, first_line: str, *, is_wmt23: bool) -> Layout:
    """Add the parsing of the three lists, and of translations that are quoted between tabs."""
    purpose = head.schema.purpose
    take_quoting_off: Callable[[str], str] | None = None
    if layout.delimiter == "\t" and first_line.startswith('"'):
        take_quoting_off = bare
    elif layout.delimiter == "\t" and not is_wmt23:
        # WMT23's scorer measures a translation with its quoting on, and WMT25's without.
        take_quoting_off = unquote

    def convert(block: Block, faults: Faults) -> Block:
        if take_quoting_off and (texts := block.columns.get("translation")):
            plain = Column(list(map(take_quoting_off, texts.cells)))
            block = replace(block, columns={**block.columns, "translation": plain})
        if purpose is Purpose.MANIFEST:
            return block
        return convert_spans(LISTS, read_lists, purpose is Purpose.GOLD, block, faults)

    return replace(layout, convert=convert)
