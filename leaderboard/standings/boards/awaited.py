"""Boards over several pairs while some still await their gold. It needs no Django."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import scoring


def list_unentered(
    board: scoring.Board, others: scoring.Board, lacking: Mapping[str, Sequence[str]]
) -> scoring.Board:
    """Add, unranked, those who have not entered a pair that awaits its gold.

    They could lead on the pairs that have gold, but would lose their rank when the rest arrives.

    Args:
        board: The competitors who have entered every such pair, ranked on the pairs with gold.
        others: The same board of the remaining competitors. It needs no tests.
        lacking: For each of those by name, the pairs without gold that it has not entered.
    """

    def unrank(row: scoring.Row) -> scoring.Row:
        reasons = row.unranked, f"No entry for {', '.join(lacking[row.name])}."
        return scoring.Row(row.name, {}, unranked=" ".join(filter(None, reasons)), pairs=row.pairs)

    unranked = [*(row for row in board.entries if not row.rank), *map(unrank, others.entries)]
    ranked = [row for row in board.entries if row.rank]
    rows = (*ranked, *sorted(unranked, key=lambda row: row.name))
    # A board without entries does not know its counts of segments and systems.
    return replace(board if board.entries else others, entries=rows)
