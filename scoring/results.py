"""The results of scoring: figures, comparisons, boards and the data of plots."""

from collections.abc import Hashable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Generic, Self, TypeVar

from scoring.data import Floats

Key = TypeVar("Key", bound=Hashable)
# Figure -> number of MT systems -> Pearson r.
Curves = dict[str, dict[int, float]]


@dataclass(frozen=True)
class GoldSummary:
    """The part of a gold that is used.

    Attributes:
        segments: How many count.
        dropped: How many of the board's segments lack gold. Excluded ones are not among them.
        systems: The MT systems that count, sorted.
        tokens: How many count, in a word-level task.
        error_share: The share of error labels, in a task with labels.
        notes: Sentences on what was standardised or left out.
        skipped_pairs: How many pairs of the systems share no rated segment, and so do not count.
    """

    segments: int
    dropped: int = 0
    systems: tuple[str, ...] = ()
    tokens: int | None = None
    error_share: float | None = None
    notes: tuple[str, ...] = ()
    skipped_pairs: int = 0


@dataclass(frozen=True)
class Scores:
    """One entry's figures on one language pair.

    Attributes:
        figures: By name. Those that the entry lacks are left out.
        notes: Sentences on figures that may surprise. They can reveal something of the gold.
        segments, dropped, systems, skipped_pairs: As in `GoldSummary`.
        from_system_scores: True where given system-level scores were used.
    """

    figures: dict[str, float]
    notes: tuple[str, ...] = ()
    segments: int = 0
    dropped: int = 0
    from_system_scores: bool = False
    systems: tuple[str, ...] = ()
    skipped_pairs: int = 0

    def to_json(self) -> dict[str, Any]:
        fields = {key: own for key, own in asdict(self).items() if own or key != "skipped_pairs"}
        return fields | {"notes": list(self.notes), "systems": list(self.systems)}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        lists: dict[str, Any] = {key: tuple(fields.get(key, ())) for key in ("notes", "systems")}
        return cls(**(fields | lists))


@dataclass(frozen=True)
class Significance(Generic[Key]):
    """Intervals by entry, and `p_values[a, b]`, the p-value that a is better than b.

    Under a two-sided test it is the p-value that they differ, and equals `p_values[b, a]`.
    """

    intervals: Mapping[Key, tuple[float, float]] = field(default_factory=dict)
    p_values: Mapping[tuple[Key, Key], float] = field(default_factory=dict)


@dataclass(frozen=True)
class Stability:
    """How the entries' figures, and their ranks, on subsets of MT systems follow those on all."""

    by_value: Curves | None = None
    by_rank: Curves | None = None


@dataclass(frozen=True)
class Row:
    """An entry on a board.

    Attributes:
        name: The competitor.
        scores: Its figures, the primary among them. Over several pairs, their means.
        rank, cluster: Counted from 1.
        interval: The 95% interval of the primary.
        notes: As in `Scores`.
        unranked: The reason why `rank` is None.
        pairs: On a board over several pairs, the primary on each.
    """

    name: str
    scores: dict[str, float]
    rank: int | None = None
    cluster: int | None = None
    interval: tuple[float, float] | None = None
    notes: tuple[str, ...] = ()
    unranked: str | None = None
    pairs: dict[str, float] | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "rank": self.rank,
            "cluster": self.cluster,
            "interval": list(self.interval) if self.interval else None,
            "scores": dict(self.scores),
            "notes": list(self.notes),
            "unranked": self.unranked,
        } | ({} if self.pairs is None else {"pairs": dict(self.pairs)})

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        """Read what `to_json` gave. Other keys are ignored."""
        interval = fields["interval"]
        return cls(
            fields["name"],
            dict(fields["scores"]),
            fields["rank"],
            fields["cluster"],
            (interval[0], interval[1]) if interval else None,
            tuple(fields["notes"]),
            fields["unranked"],
            fields.get("pairs"),
        )


@dataclass(frozen=True)
class TermCell:
    """An entry's figure, rank and cluster on one term of a mean."""

    score: float
    rank: int
    cluster: int | None = None


@dataclass(frozen=True)
class TermColumn:
    """One term of a mean of figures, as a ranking of its own. `entries` are by name.

    `pair` is "overall" for a figure that is pooled over the pairs.
    """

    pair: str
    figure: str
    weight: float
    test: str | None
    entries: dict[str, TermCell]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        entries = {name: TermCell(**cell) for name, cell in fields["entries"].items()}
        return cls(fields["pair"], fields["figure"], fields["weight"], fields["test"], entries)


@dataclass(frozen=True)
class Board:
    """Entries under a ranking. A field that is None was not computed.

    Attributes:
        kind, primary: As in `Settings`.
        pair: The language pair, or "overall".
        segments, dropped, systems: As in `GoldSummary`, over all of its pairs.
        signature: Equal signatures and equal files give equal numbers.
        entries: In rank order, with the unranked ones last.
        test: The name of the test.
        notes: Sentences on the limits of its significance.
        p_values: `p_values[a][b]` is the p-value that a is better, wherever a stands above b.
        stability, rank_stability: As in `Stability`.
        terms: Under a mean of figures, the terms' own ranks and clusters.
        two_sided: True where the p-values are those of a difference in either direction.
    """

    kind: str
    pair: str
    primary: str
    segments: int
    signature: str
    entries: tuple[Row, ...]
    dropped: int = 0
    systems: tuple[str, ...] = ()
    test: str | None = None
    notes: tuple[str, ...] = ()
    p_values: dict[str, dict[str, float]] | None = None
    stability: Curves | None = None
    rank_stability: Curves | None = None
    terms: tuple[TermColumn, ...] = ()
    two_sided: bool = False

    def to_json(self) -> dict[str, Any]:
        optional = {"terms": [term.to_json() for term in self.terms], "two_sided": self.two_sided}
        return {
            "kind": self.kind,
            "pair": self.pair,
            "primary": self.primary,
            "segments": self.segments,
            "dropped": self.dropped,
            "systems": list(self.systems),
            "signature": self.signature,
            "test": self.test,
            "notes": list(self.notes),
            "entries": [row.to_json() for row in self.entries],
            "p_values": self.p_values and {a: dict(row) for a, row in self.p_values.items()},
            "stability": _curves_to_json(self.stability),
            "rank_stability": _curves_to_json(self.rank_stability),
        } | {key: value for key, value in optional.items() if value}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        """Read what `to_json` gave. Other keys are ignored."""
        plain = ("kind", "pair", "primary", "segments", "signature", "dropped", "test", "p_values")
        return cls(
            **{key: fields[key] for key in plain},
            entries=tuple(map(Row.from_json, fields["entries"])),
            systems=tuple(fields["systems"]),
            notes=tuple(fields["notes"]),
            stability=_curves_from_json(fields["stability"]),
            rank_stability=_curves_from_json(fields["rank_stability"]),
            terms=tuple(map(TermColumn.from_json, fields.get("terms", ()))),
            two_sided=fields.get("two_sided", False),
        )


def _curves_from_json(curves: Mapping[str, Mapping[str, float]] | None) -> Curves | None:
    if curves is None:
        return None
    return {
        name: dict(sorted((int(size), r) for size, r in curve.items()))
        for name, curve in curves.items()
    }


def _curves_to_json(curves: Curves | None) -> dict[str, dict[str, float]] | None:
    if curves is None:
        return None
    return {name: {str(size): r for size, r in curve.items()} for name, curve in curves.items()}


@dataclass(frozen=True, eq=False)
class Scatter:
    """Gold and prediction of each rated segment."""

    gold: Floats
    predicted: Floats


@dataclass(frozen=True)
class Confusion:
    """Counts of labels. `positive` names the positive class."""

    tp: int
    fp: int
    fn: int
    tn: int
    positive: str = "error"


@dataclass(frozen=True)
class SpanConfusion:
    """Characters by gold's severity (rows) and the entry's (columns): none, minor, major."""

    counts: tuple[tuple[float, ...], ...]


@dataclass(frozen=True, eq=False)
class PairPValues:
    """For each pair (i, j) of `systems`, the p-value that i is better, by gold and by a metric."""

    systems: tuple[str, ...]
    pairs: list[tuple[int, int]]
    gold: Floats
    metric: Floats


Diagnosis = Scatter | Confusion | SpanConfusion | PairPValues | None
