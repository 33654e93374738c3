"""A board's plan: its ranking and its competitors, with their figures."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import scoring
from leaderboard.core.records import digest
from leaderboard.standings.boards.shown import (
    Details,
    Json,
    ShownRow,
    contrastive_from_json,
    contrastive_to_json,
)


@dataclass(frozen=True)
class Member:
    """Whose a row of a board is: the id of its team, and of its entry for each pair that fits."""

    team: int
    entries: Mapping[str, int]

    def to_json(self) -> Json:
        return {"team": self.team, "entries": dict(self.entries)}


def read_members(fields: Json) -> dict[str, Member]:
    """Return a `Board.members` by name."""
    return {name: Member(**each) for name, each in fields.items()}


@dataclass(frozen=True)
class Competitor:
    """One row of a board. `scores` are by pair, and empty if none of its entries fits.

    `unentered` are the board's pairs that await their gold and for which it has no entry.
    """

    name: str
    member: Member
    details: Details
    scores: Mapping[str, scoring.Scores]
    unentered: tuple[str, ...] = ()

    def to_json(self) -> Json:
        return {
            "name": self.name,
            "member": self.member.to_json(),
            "details": self.details.to_json(),
            "scores": {pair: each.to_json() for pair, each in self.scores.items()},
            "unentered": list(self.unentered),
        }

    @classmethod
    def from_json(cls, fields: Json) -> Self:
        return cls(
            fields["name"],
            Member(**fields["member"]),
            Details.from_json(fields["details"]),
            {pair: scoring.Scores.from_json(each) for pair, each in fields["scores"].items()},
            tuple(fields.get("unentered", ())),
        )


@dataclass(frozen=True)
class Plan:
    """All that is needed to show a board, but for its comparisons.

    `manifests` are by pair. `corrected` holds the ids of the entries whose files were once
    misread. The ranking holds the secret of a split, so a plan is never sent to a reader.
    """

    ranking: scoring.Ranking
    manifests: Mapping[str, str]
    competitors: tuple[Competitor, ...]
    corrected: frozenset[int]
    contrastive: tuple[ShownRow, ...]
    scoring_key: str
    naming: int
    awaited_gold: tuple[str, ...] = ()

    def key_of(self, competitor: Competitor, ranking: scoring.Ranking) -> str:
        """Return the key of a competitor under the plan's ranking, or under one of its terms."""
        entries = competitor.member.entries
        return competitor_key((entries[pair] for pair in ranking.pairs), self.corrected)

    def members_to_json(self) -> Json:
        return {each.name: each.member.to_json() for each in self.competitors}

    def to_json(self) -> Json:
        return {
            "ranking": self.ranking.to_json(),
            "manifests": dict(self.manifests),
            "competitors": [each.to_json() for each in self.competitors],
            "corrected": sorted(self.corrected),
            "contrastive": [contrastive_to_json(row) for row in self.contrastive],
            "scoring_key": self.scoring_key,
            "naming": self.naming,
            "awaited_gold": list(self.awaited_gold),
        }

    @classmethod
    def from_json(cls, fields: Json) -> Self:
        return cls(
            scoring.Ranking.from_json(fields["ranking"]),
            fields["manifests"],
            tuple(map(Competitor.from_json, fields["competitors"])),
            frozenset(fields["corrected"]),
            tuple(map(contrastive_from_json, fields["contrastive"])),
            fields["scoring_key"],
            fields["naming"],
            tuple(fields.get("awaited_gold", ())),
        )


def competitor_key(entry_ids: Iterable[int], corrected: frozenset[int] = frozenset()) -> str:
    """Join entries' ids. A corrected entry is marked, since its values are other than they were."""
    return ",".join(f"{pk}c" if pk in corrected else str(pk) for pk in sorted(entry_ids))


def digest_ranking(ranking: scoring.Ranking, manifests: Mapping[str, str]) -> str:
    """Return a `Ranking.digest`. It covers the manifests, which say how uploads are read.

    Draws follow the order of the pairs and not their names, so a renamed pair keeps its digest.
    """
    numbered = tuple(replace(each, pair=str(at)) for at, each in enumerate(ranking.sets))
    return digest(
        replace(ranking, sets=numbered).digest, [manifests[pair] for pair in ranking.pairs]
    )


def digest_competitors(keys: Iterable[str]) -> str:
    return digest(sorted(keys))
