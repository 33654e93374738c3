"""A board as readers get it: scoring's figures and what teams say of their entries.

It needs no Django, so that `mtboard rank` can write the site's tables.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import scoring
from scoring.ranking import OVERALL

MISFIT = "its file no longer fits the test set"
_USUAL_REFERENCE = re.compile(r"src|all|ref\w{0,2}(\.ref\w{0,2})*")

Json = dict[str, Any]


@dataclass(frozen=True)
class Size:
    """A model's size, as its team reports it."""

    disk_bytes: int | None = None
    parameters: int | None = None
    ensemble: int | None = None


@dataclass(frozen=True)
class Details:
    """What a board says of an entry beside its figures. The names are the public ones."""

    team: str = ""
    baseline: bool = False
    system: str = ""
    description: str = ""
    reference: str = ""
    size: Size | None = None

    def to_json(self, *, over_pairs: bool = False) -> Json:
        """A row over several pairs leaves out the description and reference of each upload."""
        size = asdict(self.size) if self.size else None
        if over_pairs:
            return {
                "team": self.team,
                "system": self.system,
                "baseline": self.baseline,
                "size": size,
            }
        return {
            "team": self.team,
            "system": self.system,
            "description": self.description,
            "baseline": self.baseline,
            "reference": self.reference,
            "size": size,
        }

    @classmethod
    def from_json(cls, fields: Json) -> Self:
        return cls(
            fields["team"],
            fields["baseline"],
            fields.get("system", ""),
            fields.get("description", ""),
            fields.get("reference", ""),
            Size(**fields["size"]) if fields.get("size") else None,
        )


def describe_entry(
    *,
    team: str,
    anonymous: bool,
    system: str,
    description: str,
    baseline: bool,
    reference: str,
    size: Size,
) -> Details:
    """Return an entry's details, without the free text that could give a pseudonym away."""
    return Details(
        team,
        baseline,
        system,
        "" if anonymous else description,
        "" if anonymous and not _USUAL_REFERENCE.fullmatch(reference) else reference,
        size if any(vars(size).values()) else None,
    )


def merge_details(details: Sequence[Details]) -> Details:
    """Return one competitor's details over several pairs.

    Its size is the largest reported, and its system has each name that its entries give.
    """
    systems = ", ".join(sorted({each.system for each in details} - {""}))
    sizes = [each.size for each in details if each.size]
    size = Size(
        _largest(each.disk_bytes for each in sizes),
        _largest(each.parameters for each in sizes),
        _largest(each.ensemble for each in sizes),
    )
    return Details(details[0].team, details[0].baseline, systems, size=size if sizes else None)


def _largest(amounts: Iterable[int | None]) -> int | None:
    return max((amount for amount in amounts if amount is not None), default=None)


@dataclass(frozen=True)
class ShownRow(scoring.Row):
    """A row of a board with its entry's details."""

    details: Details = Details()


def contrastive_to_json(row: ShownRow) -> Json:
    return {"name": row.name, "scores": row.scores, **row.details.to_json()}


def contrastive_from_json(fields: Json) -> ShownRow:
    return ShownRow(fields["name"], fields["scores"], details=Details.from_json(fields))


@dataclass(frozen=True)
class ShownBoard(scoring.Board):
    """A board with its rows' details.

    `slug` is that of a named board or "public", and empty on any other. `resamples` bounds how
    small a p-value can be. `complete` is false while workers are updating the board.
    `awaited_gold` are its pairs that have no gold yet. `provisional` says in a sentence or two why
    it is not to be quoted yet, and is empty where it is final.
    """

    entries: tuple[ShownRow, ...]
    slug: str = ""
    resamples: int = 1000
    complete: bool = True
    awaited_gold: tuple[str, ...] = ()
    provisional: str = ""

    @property
    def test_in_full(self) -> str:
        """The name of its test, with its sides. That of a two-sided test says so itself."""
        return f"{self.test}, one-sided" if self.test and not self.two_sided else self.test or ""

    @property
    def is_over_pairs(self) -> bool:
        """Whether it ranks a mean over language pairs."""
        return self.pair in (OVERALL, self.slug)

    @property
    def label(self) -> str:
        """What headings call it: "en-de", "overall", "priority" or "priority, en-de"."""
        return f"{self.slug}, {self.pair}" if self.slug and not self.is_over_pairs else self.pair

    @property
    def ranked(self) -> list[ShownRow]:
        return [row for row in self.entries if row.rank]

    def is_winner(self, row: ShownRow) -> bool:
        """Whether the row is in the first cluster of a board that has all of its gold."""
        return row.cluster == 1 and not self.awaited_gold

    def p_value(self, upper: ShownRow, lower: ShownRow) -> float | None:
        """Return the p-value that `upper` is better (if two-sided: that they differ), or None."""
        return (self.p_values or {}).get(upper.name, {}).get(lower.name)

    def to_json(self) -> Json:
        """Return the board as the API gives it."""
        rows = [
            row.to_json() | row.details.to_json(over_pairs=self.is_over_pairs)
            for row in self.entries
        ]
        optional = {
            "board": self.slug,
            "awaited_gold": list(self.awaited_gold),
            "provisional": self.provisional,
        }
        given = {key: value for key, value in optional.items() if value}
        return super().to_json() | given | {"entries": rows, "complete": self.complete}


def describe_provisional(
    awaited_gold: Sequence[str], *, complete: bool = True, terms_complete: bool = True
) -> str:
    """Return a `ShownBoard.provisional`."""
    said = [f"The gold of {', '.join(awaited_gold)} is still awaited."] * bool(awaited_gold)
    if not complete:
        said.append("The board is being rebuilt, so its figures, ranks and clusters may change.")
    elif not terms_complete:
        said.append("The ranking is complete, but its terms' own clusters are being updated.")
    return " ".join(said)


def show_board(
    board: scoring.Board,
    details: Mapping[str, Details],
    *,
    slug: str = "",
    resamples: int = 1000,
    complete: bool = True,
    awaited_gold: Sequence[str] = (),
) -> ShownBoard:
    """Join a board with its entries' details, which are given by name.

    A name in `details` that is not on the board is listed as an entry that no longer fits.
    """
    rows = [
        ShownRow(**vars(row), details=details.get(row.name, Details(row.name)))
        for row in board.entries
    ]
    listed = {row.name for row in rows}
    rows += [
        ShownRow(name, {}, unranked=MISFIT, details=each)
        for name, each in details.items()
        if name not in listed
    ]
    pair = slug if slug and board.pair == OVERALL else board.pair
    fields = vars(replace(board, pair=pair, entries=tuple(rows)))
    return ShownBoard(
        **fields,
        slug=slug,
        resamples=resamples,
        complete=complete,
        awaited_gold=tuple(awaited_gold),
        provisional=describe_provisional(awaited_gold, complete=complete),
    )


def read_board(fields: Json, *, resamples: int = 1000) -> ShownBoard:
    """Return the board of this JSON, as `ShownBoard.to_json` or any release wrote it."""
    board = show_board(
        scoring.Board.from_json(fields),
        {row["name"]: Details.from_json(row) for row in fields["entries"]},
        slug=fields.get("board", ""),
        resamples=resamples,
        complete=fields.get("complete", True),
        awaited_gold=fields.get("awaited_gold", ()),
    )
    return replace(board, provisional=fields.get("provisional", board.provisional))
