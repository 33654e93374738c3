"""From a board's definition to its row in the database and its ranking."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self

from django.db.models import Q

import scoring
from leaderboard.campaigns import loading
from leaderboard.campaigns.board_definitions import BoardDefinition, BoardPart, Role
from leaderboard.campaigns.models import TestSet
from leaderboard.campaigns.slugs import OVERALL
from leaderboard.core.records import digest
from leaderboard.standings.models import Board


@dataclass(frozen=True)
class Place:
    """Which of a phase's boards a row is. The fields are those of `Board`."""

    test_set_id: int | None = None
    slug: str = ""
    narrowed_to_id: int | None = None

    @classmethod
    def of_board(cls, board: Board) -> Self:
        return cls(board.test_set_id, board.slug, board.narrowed_to_id)

    @classmethod
    def of_definition(cls, definition: BoardDefinition) -> Self:
        if definition.role == Role.PAIR:
            return cls(definition.parts[0].test_set.pk)
        if definition.role == Role.OVERALL:
            return cls()
        narrowed_to = definition.parts[0].test_set.pk if definition.pair else None
        return cls(None, definition.slug, narrowed_to)

    @property
    def condition(self) -> Q:
        return Q(**vars(self))


def index_by_place(definitions: Iterable[BoardDefinition]) -> dict[Place, BoardDefinition]:
    """Return the definitions, each followed by its narrowings, by their place."""
    return {
        Place.of_definition(each): each
        for definition in definitions
        for each in (definition, *list_narrowings(definition))
    }


def key_of(definition: BoardDefinition) -> str:
    """Return its `FrozenBoard.key`, which holds ids in place of the names that can change."""
    place, named = Place.of_definition(definition), definition.named_board
    if place.test_set_id:
        return f"pair {place.test_set_id}"
    whole = key_of_named(named.pk) if named else definition.slug
    return f"{whole}/{place.narrowed_to_id}" if place.narrowed_to_id else whole


def key_of_named(pk: int | str) -> str:
    return f"named {pk}"


def list_narrowings(definition: BoardDefinition) -> list[BoardDefinition]:
    """Return a named or public board on each of its pairs, where it has several."""
    if definition.role in (Role.PAIR, Role.OVERALL) or len(definition.parts) < 2:
        return []
    narrowed = (definition.narrowed(part.test_set.pair) for part in definition.parts)
    return [each for each in narrowed if each is not None]


def is_of_one_pair(definition: BoardDefinition) -> bool:
    """Whether it is ranked as one test set, and not as a mean over pairs."""
    return definition.role != Role.OVERALL and len(definition.parts) == 1


def revision_of(definition: BoardDefinition) -> int:
    """Return the revision that the definition's board follows."""
    return (definition.parts[0].test_set if definition.pair else definition.phase).revision


def scoring_key_of(test_sets: Iterable[TestSet]) -> str:
    """Return a digest of the gold and settings of the test sets, or "" if none has gold."""
    keys = [each.scoring_key for each in test_sets if each.scoring_key]
    return digest(keys) if keys else ""


def ranking_of(definition: BoardDefinition) -> scoring.Ranking:
    """Return the definition's ranking. A mean covers the pairs that have gold."""
    if is_of_one_pair(definition):
        return scoring.Ranking.of_pair(_ranked_set(definition.parts[0]))
    sets = [_ranked_set(part) for part in definition.parts if part.test_set.scoring_key]
    if sets:
        return scoring.Ranking.over_pairs(sets)
    settings = loading.settings_of(TestSet(phase=definition.phase, pair=OVERALL))
    return scoring.Ranking.over_pairs([], replace(settings, primary=definition.primary))


def manifests_of(definition: BoardDefinition) -> dict[str, str]:
    return {part.test_set.pair: part.test_set.manifest for part in definition.parts}


@dataclass(frozen=True)
class _GoldInUse:
    """Equal where the gold that a part ranks on is, so that it can key a cache."""

    key: tuple[str, ...]
    part: BoardPart = field(compare=False)


def _ranked_set(part: BoardPart) -> scoring.RankedSet:
    test_set = part.test_set
    if test_set.gold is None or not test_set.scoring_key:
        return scoring.RankedSet(test_set.pair, part.settings, "", test_set.segments)
    if test_set.gold.problem:
        # It cannot be read since an upgrade. Its boards still follow withdrawals and names.
        plan = Board.objects.values_list("plan", flat=True).get(test_set=test_set)
        [stored] = scoring.Ranking.from_json(plan["ranking"]).sets
        if stored.settings.scores_digest == part.settings.scores_digest:
            return replace(stored, pair=test_set.pair, settings=part.settings)
    key = test_set.pair, test_set.gold.sha256, loading.results_digest(test_set, part.settings)
    return _read_ranked_set(_GoldInUse((*key, part.settings.digest), part))


# Every build needs this for every pair, and reading the gold would be most of a build's work.
@lru_cache(maxsize=1024)
def _read_ranked_set(used: _GoldInUse) -> scoring.RankedSet:
    test_set = used.part.test_set
    return scoring.RankedSet.from_gold(test_set.pair, loading.gold_of(test_set), used.part.settings)
