"""A segment's id and its value on each line, with no header."""

import re

from scoring.formats.problems import refuse
from scoring.formats.tables.cells import count_from, is_value
from scoring.formats.tables.layout import DELIMITERS, WHOLE_LINE, Head, Layout, mostly

_TWO_WHOLE_NUMBERS = re.compile(r"\s*(0|[1-9]\d*),(0|[1-9]\d*)[\t ,;]*")
_ID_AND_TAGS = re.compile(r"\s*([^\s,;]+)[\t,; ][\s\[\"']*(OK|BAD|GOOD)\b", re.IGNORECASE)


def detect(head: Head) -> Layout | None:
    values = head.schema.values
    if values is None:
        return None
    lines = [line.rstrip("\t ,;") for _, line in head.body]
    if len(lines) > 3 and count_from(lines) in (0, 1) and _all_end_in_delimiter(head):
        refuse(head.name, f"every {values.name} is empty: there are only ids", head.body[0][0])
    if values.is_number and all(map(is_value, lines)):
        # Each line is also one number, with a decimal comma or with its digits grouped.
        _refuse_if_ambiguous(head, lines)
        return None
    is_id = head.schema.is_id
    for delimiter in DELIMITERS:
        rows = head.rows(delimiter)
        fitting = [row for row in rows if len(row) == 2 and is_id(row[0]) and is_value(row[1])]
        ids = {row[0] for row in fitting}
        if 2 * len(ids) <= len(rows) or (values.is_number and _are_mostly_numbers(lines)):
            continue
        # R quotes the names of its rows, which count from 1 whatever the ids are.
        role = "index" if lines[0].startswith('"1"') and '"' not in lines[0][3:] else "segment"
        return Layout(head.body[0][0], delimiter, (role, values.name), {role: 0, "value": 1})
    return None


def detect_with_systems(head: Head) -> Layout | None:
    """Recognise `system, segment, score`. Between spaces the id could be part of the name."""

    def fits(row: list[str]) -> bool:
        if len(row) != 3 or is_value(row[0]) or not is_value(row[2]):
            return False
        return row[1].isdigit() or head.schema.is_text_id(row[1])

    for delimiter in ("\t", ";", ","):
        if mostly(head.rows(delimiter), fits):
            roles = {"system": 0, "segment": 1, "value": 2}
            return Layout(head.body[0][0], delimiter, ("system", "segment", "score"), roles)
    return None


def detect_with_tags(head: Head) -> Layout | None:
    """Recognise an id before tags that are words. Before tags of 0 and 1 it could be a tag."""
    found = (_ID_AND_TAGS.match(line) for _, line in head.body)
    if not all(
        start and (start[1].isdigit() or head.schema.is_text_id(start[1])) for start in found
    ):
        return None
    roles = {"segment": 0, "value": 1}
    return Layout(head.body[0][0], WHOLE_LINE, ("segment", "tags"), roles, cut=_cut_id)


def _cut_id(line: str) -> list[str]:
    return [*re.split(r"[\t,; ]+", line.strip(), maxsplit=1), ""][:2]


def _all_end_in_delimiter(head: Head) -> bool:
    return all(line.endswith(("\t", ",", ";")) for _, line in head.body)


def _are_mostly_numbers(lines: list[str]) -> bool:
    """Whether this is a plain file with decimal commas and a broken line."""
    return not any("." in line for line in lines) and mostly(
        [[line] for line in lines], lambda row: is_value(row[0])
    )


def _refuse_if_ambiguous(head: Head, lines: list[str]) -> None:
    matches = [_TWO_WHOLE_NUMBERS.fullmatch(line) for line in lines]
    distinct = len({match[1] for match in matches if match}) == len(lines)
    parts = [re.split("[, ]", line.strip()) for line in lines]
    counted = all(len(row) == 2 for row in parts) and count_from([row[0] for row in parts]) in (
        0,
        1,
    )
    if len(lines) > 2 and (distinct or (counted and any("." in line for line in lines))):
        refuse(
            head.name,
            "these may be numbers with decimal commas or grouped digits, or a segment and a "
            "value: write decimal points only, or add the header 'segment,score'",
            head.body[0][0],
        )
