"""A ranking: weighted terms over test sets, and a test. It holds no gold and no entries."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from scoring.data import Gold
from scoring.errors import ScoringError
from scoring.kinds import get_kind
from scoring.kinds.figure import Figure, Weight
from scoring.kinds.metrics.flips import SIGNS
from scoring.kinds.scorer import Scorer
from scoring.kinds.significance import BOOTSTRAP, Test
from scoring.settings import Settings
from scoring.signatures import digest_gold, overall_signature, pair_signature

OVERALL = "overall"


def make_scorer(gold: Gold, settings: Settings) -> Scorer:
    return get_kind(settings.kind).scorer(gold, settings)


@dataclass(frozen=True)
class RankedSet:
    """A test set in a ranking.

    Attributes:
        pair: Its language pair.
        settings: Its settings on this board, which choose the segments and systems.
        gold_digest: What `gold_digest` gives for its gold under those settings.
        segments, dropped, systems: As in its `GoldSummary`, for a board without entries.
    """

    pair: str
    settings: Settings
    gold_digest: str
    segments: int = 0
    dropped: int = 0
    systems: tuple[str, ...] = ()

    @classmethod
    def from_gold(cls, pair: str, gold: Gold, settings: Settings) -> Self:
        """Describe a test set. Raises ScoringError if nothing can be scored against its gold."""
        return cls.from_scorer(pair, make_scorer(gold, settings), settings)

    @classmethod
    def from_scorer(cls, pair: str, scorer: Scorer, settings: Settings) -> Self:
        used = scorer.summary
        return cls(pair, settings, digest_gold(scorer), used.segments, used.dropped, used.systems)

    @property
    def signature(self) -> str:
        """The signature of a board of this test set alone."""
        return pair_signature(self.gold_digest, self.settings)

    def to_json(self) -> dict[str, Any]:
        """Give the fields for storage. They include a split's secret."""
        return vars(self) | {"settings": self.settings.to_json(), "systems": list(self.systems)}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        settings, systems = Settings.from_json(fields["settings"]), tuple(fields["systems"])
        return cls(**{**fields, "settings": settings, "systems": systems})


@dataclass(frozen=True)
class Term:
    """A figure on one test set, and its weight. The pair is "overall" for a pooled figure."""

    pair: str
    figure: str
    weight: float


@dataclass(frozen=True)
class Ranking:
    """What a board ranks by. Make one with `of_pair` or `over_pairs`.

    Attributes:
        settings: The settings that all of its test sets share.
        sets: Its test sets, sorted by pair.
        overall: True for a mean over pairs, even where there is just one.
        pooled: True where the pairs count by their numbers of pairs of MT systems.
    """

    settings: Settings
    sets: tuple[RankedSet, ...]
    overall: bool
    pooled: bool = False

    @classmethod
    def of_pair(cls, ranked_set: RankedSet) -> Self:
        """Rank on one test set."""
        return cls(ranked_set.settings, (ranked_set,), overall=False)

    @classmethod
    def over_pairs(cls, sets: Iterable[RankedSet], settings: Settings | None = None) -> Self:
        """Rank by the mean over test sets.

        Args:
            sets: One for each language pair, in any order.
            settings: Needed only where `sets` may be empty.

        Raises:
            ScoringError: The sets' settings differ in more than what they exclude.
        """
        ordered = tuple(sorted(sets, key=lambda each: each.pair))
        own = [each.settings for each in ordered] or ([settings] if settings else [])
        shared = {replace(each, exclude_systems=(), exclude_segments=()) for each in own}
        if len(shared) != 1:
            raise ScoringError(
                "an overall board needs language pairs whose settings differ only in "
                "excluded systems and segments"
            )
        return cls(shared.pop(), ordered, overall=True)

    @property
    def pairs(self) -> tuple[str, ...]:
        return tuple(each.pair for each in self.sets)

    @property
    def pair(self) -> str:
        """Its one language pair, or "overall"."""
        return OVERALL if self.overall else self.sets[0].pair

    @property
    def primary(self) -> str:
        return self.settings.primary

    @cached_property
    def figure(self) -> Figure:
        """The description of the primary, whose `weights` are those of this ranking."""
        figure = self.settings.figure
        pooled = (Weight(figure.name, 1.0, pooled=True),)
        return replace(figure, mean_of=pooled) if self.pooled else figure

    @property
    def test(self) -> Test:
        """The protocol's test, or else the primary's."""
        kind = get_kind(self.settings.kind)
        if self.settings.protocol:
            return kind.protocols[self.settings.protocol].test
        test = kind.tests.get(self.primary, kind.mean_test)
        # A formula for one test set says nothing about a mean over several.
        return BOOTSTRAP if self.overall and test.formula else test

    @property
    def costly_figures(self) -> frozenset[str]:
        """Those of its figures that flip segments anew for each two systems in every draw.

        Their tests take far longer than others, and cost by the entry and not by the couple.
        """
        if self.settings.effective_coverage != "pairwise":
            return frozenset()
        return frozenset(each.figure for each in self.figure.weights if each.figure in SIGNS)

    @property
    def signature(self) -> str:
        if not self.overall:
            return self.sets[0].signature
        signatures = {each.pair: each.signature for each in self.sets}
        return overall_signature(signatures, self.settings, self.pooled)

    @cached_property
    def digest(self) -> str:
        """Hex digits under which comparisons can be stored: equal ones give equal comparisons."""
        sets = [(each.pair, each.signature) for each in self.sets] or self.settings.digest
        return hashlib.sha256(json.dumps([self.test.name, self.pooled, sets]).encode()).hexdigest()

    @property
    def terms(self) -> tuple[Term, ...]:
        """Its terms: the pooled ones first, then each pair's figures."""
        weights = self.figure.weights
        pooled = [each for each in weights if each.pooled and len(self.sets) > 1]
        return (
            *(Term(OVERALL, each.figure, each.weight) for each in pooled),
            *(
                Term(pair, each.figure, each.weight / len(self.sets))
                for pair in self.pairs
                for each in weights
                if each not in pooled
            ),
        )

    def term_rankings(self) -> tuple["Ranking", ...]:
        """Make each of `terms` a ranking of its own, if the primary is a mean of figures."""
        if not self.settings.figure.mean_of:
            return ()
        rankings = []
        for term in self.terms:
            sets = [
                replace(each, settings=replace(each.settings, primary=term.figure))
                for each in self.sets
                if term.pair in (each.pair, OVERALL)
            ]
            several = len(sets) > 1
            rankings.append(
                replace(self.over_pairs(sets), pooled=True) if several else self.of_pair(sets[0])
            )
        return tuple(rankings)

    def to_json(self) -> dict[str, Any]:
        """Give the fields for storage. They include a split's secret."""
        return {
            "settings": self.settings.to_json(),
            "sets": [each.to_json() for each in self.sets],
            "overall": self.overall,
            "pooled": self.pooled,
        }

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        sets = tuple(map(RankedSet.from_json, fields["sets"]))
        settings = Settings.from_json(fields["settings"])
        return cls(settings, sets, fields["overall"], fields["pooled"])
