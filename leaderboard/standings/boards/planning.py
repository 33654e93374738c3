"""Making a board's plan from stored results."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from time import monotonic

from django.db.models import F

import scoring
from leaderboard.campaigns import loading
from leaderboard.campaigns.board_definitions import BoardDefinition, BoardPart
from leaderboard.campaigns.models import Phase, TestSet
from leaderboard.standings.boards import definitions
from leaderboard.standings.boards.plans import Competitor, Member, Plan, read_members
from leaderboard.standings.boards.selection import Lineup, Listed
from leaderboard.standings.boards.shown import Details, ShownRow, merge_details
from leaderboard.submissions import results
from leaderboard.submissions.models import Entry

# How long one build may score entries for named boards, while uploads wait behind it.
SCORING_SECONDS = 1.0


class OutOfTurn(Exception):
    """A board needs more figures than this build has time to compute. The next one goes on."""


class Planner:
    """Plans the boards of one build. The pairs' own boards must be stored before the others."""

    def __init__(self, phase: Phase, line_up: Callable[[TestSet], Lineup]) -> None:
        self._phase, self._line_up = phase, line_up
        self._scoring_seconds = 0.0

    def plan(self, definition: BoardDefinition) -> Plan:
        """Return the definition's plan. Raises OutOfTurn."""
        ranking = definitions.ranking_of(definition)
        parts = [part for part in definition.parts if part.test_set.scoring_key]
        awaited = [part.test_set for part in definition.parts if not part.test_set.scoring_key]
        contrastive: list[ShownRow] = []
        if definitions.is_of_one_pair(definition):
            naming = self._phase.naming
            lineup = self._line_up(definition.parts[0].test_set)
            listed = {part.test_set.pair: lineup.ranked for part in parts}
            contrastive = [row for part in parts for row in _list_contrastive(part, lineup)]
        else:
            naming, listed = self._ranked_on_pairs
        rows = [(part, listed.get(part.test_set.pair, [])) for part in parts]
        competitors = self._join(rows, merge=not definitions.is_of_one_pair(definition))
        return Plan(
            ranking,
            definitions.manifests_of(definition),
            self._mark_unentered(competitors, awaited) if competitors else (),
            frozenset(each.entry.pk for _, own in rows for each in own if each.entry.corrected),
            tuple(contrastive),
            definitions.scoring_key_of(part.test_set for part in parts),
            naming,
            tuple(test_set.pair for test_set in awaited),
        )

    def _mark_unentered(
        self, competitors: Iterable[Competitor], awaited: Iterable[TestSet]
    ) -> tuple[Competitor, ...]:
        """Give each competitor the pairs without gold for which it has no entry that fits."""
        entered = {
            test_set.pair: {
                (each.name, each.entry.team_id)
                for each in self._line_up(test_set).ranked
                if not each.entry.misfit
            }
            for test_set in awaited
        }

        def list_lacking(each: Competitor) -> tuple[str, ...]:
            return tuple(p for p in entered if (each.name, each.member.team) not in entered[p])

        return tuple(replace(each, unentered=list_lacking(each)) for each in competitors)

    def _join(
        self, rows: Sequence[tuple[BoardPart, list[Listed]]], *, merge: bool
    ) -> tuple[Competitor, ...]:
        """Make one competitor of the entries that have one name and team on several pairs."""
        teams: dict[str, int] = {}
        details: dict[str, list[Details]] = defaultdict(list)
        entries: dict[str, dict[str, int]] = defaultdict(dict)
        scores: dict[str, dict[str, scoring.Scores]] = defaultdict(dict)
        for part, listed in rows:
            found = self._find_scores(part, [each.entry for each in listed if each.entry.result])
            for each in listed:
                if teams.setdefault(each.name, each.entry.team_id) != each.entry.team_id:
                    continue
                details[each.name].append(each.details)
                if each.entry.pk in found:
                    entries[each.name][part.test_set.pair] = each.entry.pk
                    scores[each.name][part.test_set.pair] = found[each.entry.pk]
        return tuple(
            Competitor(
                name,
                Member(team, entries[name]),
                merge_details(details[name]) if merge else details[name][0],
                scores[name],
            )
            for name, team in teams.items()
        )

    def _find_scores(self, part: BoardPart, entries: Sequence[Entry]) -> dict[int, scoring.Scores]:
        """Return the entries' figures by id, computing those that only a named board needs."""
        found = _scores_at_hand(part, entries)
        if lacking := [entry for entry in entries if entry.pk not in found]:
            found |= results.stored_scores(lacking, part.test_set, part.settings)
        for entry in lacking:
            if entry.pk not in found:
                if self._scoring_seconds > SCORING_SECONDS:
                    raise OutOfTurn
                started, entry.test_set = monotonic(), part.test_set
                found[entry.pk] = results.scores_of(entry, part.settings)
                self._scoring_seconds += monotonic() - started
        return found

    @cached_property
    def _ranked_on_pairs(self) -> tuple[int, dict[str, list[Listed]]]:
        """The oldest naming among the pairs' boards, and what each of them ranks.

        A mean over pairs takes its entries from there, so that it never disagrees with them, and
        an upload to one pair does not choose among the entries of all.
        """
        boards = self._phase.boards.exclude(test_set=None).exclude(test_set__scoring_key="")
        stored = list(boards.values_list("test_set__pair", "members", "data__entries", "naming"))
        members = {pair: read_members(fields) for pair, fields, _, _ in stored}
        ids = [pk for own in members.values() for m in own.values() for pk in m.entries.values()]
        current = Entry.objects.filter(scoring_key=F("test_set__scoring_key"))
        entries = current.select_related("result", "public_result").in_bulk(ids)
        listed: dict[str, list[Listed]] = defaultdict(list)
        for pair, _, rows, _ in stored:
            details = {row["name"]: Details.from_json(row) for row in rows}
            for name, member in sorted(members[pair].items()):
                # One that does not fit has no id here, and stands in as an entry with no result.
                entry = entries.get(member.entries.get(pair, 0)) or Entry(team_id=member.team)
                listed[pair].append(Listed(name, entry, details[name]))
        return min([self._phase.naming, *(naming for *_, naming in stored)]), listed


def _scores_at_hand(part: BoardPart, entries: Iterable[Entry]) -> dict[int, scoring.Scores]:
    """Return by id the figures from the entries' scoring jobs, where they serve this part."""
    settings = part.settings
    is_public = bool(settings.split and settings.split.public)
    if settings.scores_digest != loading.settings_of(part.test_set, public=is_public).scores_digest:
        return {}
    stored = {entry.pk: entry.public_result if is_public else entry.result for entry in entries}
    found = {pk: scoring.Scores.from_json(each.scores) for pk, each in stored.items() if each}
    return {pk: each for pk, each in found.items() if not scoring.lacks_new_figures(each, settings)}


def _list_contrastive(part: BoardPart, lineup: Lineup) -> list[ShownRow]:
    """Return the contrastive entries whose figures are at hand. None is scored just for this."""
    primary = part.settings.primary
    found = _scores_at_hand(part, [each.entry for each in lineup.contrastive])
    rows = []
    for each in lineup.contrastive:
        if scores := found.get(each.entry.pk):
            value = scoring.figure_value(primary, scores.figures)
            figures = scores.figures if value is None else {**scores.figures, primary: value}
            rows.append(ShownRow(each.name, figures, details=each.details))
    return rows
