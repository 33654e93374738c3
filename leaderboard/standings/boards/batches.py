"""Which of a board's missing comparisons one turn computes."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt

import scoring
from leaderboard.standings.boards.assembly import Ranked
from scoring.ranking import ALPHA

TURN_SECONDS = 10.0
# Every batch draws the resamples anew and prepares each of its entries. A smaller one would be
# little else, so it would slow the board without shortening the turn.
_FEWEST_COUPLES, _MOST_COUPLES = 64, 20_000
# Work is counted as couples × cells × resamples. This much takes the slowest test about a turn,
_WORK_A_TURN = 2 * 10**9
# and under this much, no couples are worth a batch ahead of the others.
_QUICK_WORK = 10**8
# How many places apart two entries are tested first: on an untested board, and around new ones.
_BAND, _MARGIN = 8, 3
# A costly figure takes as long for a few couples of some entries as for all of them. This many
# entries fill two vectors.
_COSTLY_ENTRIES = 32

Couple = tuple[str, str]


@dataclass(frozen=True)
class Batch:
    """Couples and intervals by name. `is_full` says that the turn had room for no more."""

    couples: list[Couple]
    intervals: list[str]
    is_full: bool

    @property
    def names(self) -> set[str]:
        return {*self.intervals, *(name for couple in self.couples for name in couple)}


def choose_batch(ranked: Ranked) -> Batch:
    """Return the next batch. Where tests are slow, those that decide the clusters go first."""
    work = _count_work(ranked.ranking)
    size = max(_WORK_A_TURN // work, _FEWEST_COUPLES, ranked.stored.couples_a_turn)
    size = min(size, _MOST_COUPLES)
    names = [row.name for row in ranked.board.entries if row.rank]
    due, intervals = ranked.couples_due, list(ranked.intervals_due)
    has_clusters = any(row.cluster for row in ranked.board.entries)
    is_slow = work * len(due) > _QUICK_WORK
    if ranked.ranking.costly_figures and (is_slow or not due):
        couples = take_tiles(due, names, _COSTLY_ENTRIES**2)
        is_later = couples and len(intervals) > _MARGIN
        return Batch(couples, [] if is_later else intervals[:_COSTLY_ENTRIES], is_full=False)
    if not has_clusters and is_slow:
        due = list_urgent_couples(ranked.board, due)
        if len(due) < len(ranked.couples_due) and len(intervals) > _MARGIN:
            intervals = []
    couples = take_tiles(due, names, size)
    involved = {name for couple in couples for name in couple} or {*intervals[:size]}
    return Batch(couples, [name for name in intervals if name in involved], len(couples) == size)


def next_batch_size(couples: int, seconds: float) -> int:
    """Return how many couples fit a turn, given that so many took so long."""
    return int(couples * min(TURN_SECONDS / max(seconds, 0.001), 8))


def list_urgent_couples(board: scoring.Board, due: Sequence[Couple]) -> Sequence[Couple]:
    """Return those of the missing couples that are likely to decide the board's clusters."""
    names = [row.name for row in board.entries if row.rank]
    place = {name: at for at, name in enumerate(names)}

    def within(distance: int) -> set[Couple]:
        return {(a, b) for a, b in due if place[b] - place[a] <= distance}

    # The clusters as they would be if no missing test were significant.
    urgent, p_values = within(_MARGIN), board.p_values or {}
    members: list[str] = []
    for name in names:
        known = {upper: p_values.get(upper, {}).get(name) for upper in members}
        if any(p is not None and p <= ALPHA for p in known.values()):
            members = []
        else:
            urgent |= {(upper, name) for upper, p in known.items() if p is None}
        members.append(name)
    for chosen in (urgent, within(_BAND)):
        if 0 < 2 * len(chosen) <= len(due):
            return sorted(chosen)
    return due


def take_tiles(couples: Sequence[Couple], names: Sequence[str], count: int) -> list[Couple]:
    """Return `count` couples among few entries: square tiles of the matrix of `names`."""
    place = {name: at for at, name in enumerate(names)}
    side = isqrt(count)

    def tile(couple: Couple) -> tuple[int, ...]:
        early, late = sorted(place[name] for name in couple)
        return late // side, early // side, late, early

    return sorted(couples, key=tile)[:count]


def _count_work(ranking: scoring.Ranking) -> int:
    """Return the work of one couple."""
    cells = sum(each.segments * max(len(each.systems), 1) for each in ranking.sets)
    return max(cells * ranking.settings.resamples, 1)
