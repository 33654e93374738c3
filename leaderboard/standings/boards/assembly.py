"""Joining a board's plan with the stored comparisons, and finding those that it lacks."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from django.utils import timezone

import scoring
from leaderboard.core.records import digest
from leaderboard.standings.boards import comparisons
from leaderboard.standings.boards.awaited import list_unentered
from leaderboard.standings.boards.plans import Competitor, Plan, digest_ranking, read_members
from leaderboard.standings.boards.shown import contrastive_to_json, show_board
from leaderboard.standings.models import Board, Ranking
from scoring.ranking import clusters

FAILED_NOTE = "Intervals and significance could not be computed. The organisers can retry."


@dataclass(frozen=True)
class Ranked:
    """Competitors under one ranking, with the names and couples of them that are not yet tested.

    `keys` are by name, for those that have an entry for each of the ranking's pairs.
    """

    ranking: scoring.Ranking
    stored: Ranking
    keys: Mapping[str, str]
    board: scoring.Board
    intervals_due: Sequence[str]
    couples_due: Sequence[tuple[str, str]]

    @property
    def is_tested(self) -> bool:
        return not self.intervals_due and not self.couples_due


class Assembly:
    """A plan under its ranking, and under each term of its mean, as far as they are tested."""

    def __init__(self, board: Board, plan: Plan) -> None:
        self.plan = plan
        rankings = [plan.ranking, *plan.ranking.term_rankings()]
        digests = [digest_ranking(each, plan.manifests) for each in rankings]
        stored = comparisons.find_rankings(board.phase_id, digests)
        fitting = [each for each in plan.competitors if each.scores and not each.unentered]
        self.main = self._rank(plan.ranking, stored[digests[0]], fitting)
        ranked = {row.name for row in self.main.board.entries if row.rank}
        self.terms = [
            replace(
                self._rank(ranking, stored[key], [each for each in fitting if each.name in ranked]),
                intervals_due=(),
            )
            for ranking, key in zip(rankings[1:], digests[1:], strict=True)
        ]
        # It is about SPA and PA on the MT systems of one test set.
        has_stability = (
            fitting
            and not plan.ranking.overall
            and "spa" in scoring.get_kind(plan.ranking.settings.kind).figures
        )
        self.stability = (
            comparisons.load_stability(self.main.stored, list(self.main.keys.values()))
            if has_stability
            else scoring.Stability()
        )

    @property
    def is_tested(self) -> bool:
        return self.main.is_tested and self.stability is not None

    @property
    def are_terms_tested(self) -> bool:
        return all(term.is_tested for term in self.terms)

    def _rank(
        self, ranking: scoring.Ranking, stored: Ranking, competitors: Sequence[Competitor]
    ) -> Ranked:
        pairs = ranking.pairs
        scores = {
            each.name: {pair: each.scores[pair] for pair in pairs if pair in each.scores}
            for each in competitors
        }
        keys = {
            each.name: self.plan.key_of(each, ranking)
            for each in competitors
            if len(scores[each.name]) == len(pairs)
        }
        if not keys or not ranking.settings.resamples:
            return Ranked(ranking, stored, keys, scoring.assemble_board(ranking, scores), (), ())
        known = comparisons.load_significance(stored, {key: name for name, key in keys.items()})
        board = scoring.assemble_board(ranking, scores, known)
        intervals_due, couples_due = scoring.missing_comparisons(board)
        if couples_due and not known.intervals and not known.p_values:
            board = scoring.assemble_board(ranking, scores)  # It names no test before one is run.
        return Ranked(ranking, stored, keys, board, intervals_due, couples_due)


def show_assembly(board: Board, assembly: Assembly, *, has_failed: bool = False) -> None:
    """Make the assembly what the board shows. The caller holds the board's lock, and saves it.

    `has_failed` says that the job has given up on what is still missing.
    """
    plan = assembly.plan
    joined = _join(assembly, _Last(board, assembly))
    has_failed = has_failed and not (assembly.is_tested and assembly.are_terms_tested)
    if has_failed:
        joined = replace(joined, notes=(*joined.notes, FAILED_NOTE))
    if unentered := [each for each in plan.competitors if each.scores and each.unentered]:
        others = scoring.assemble_board(plan.ranking, {c.name: c.scores for c in unentered})
        joined = list_unentered(joined, others, {c.name: c.unentered for c in unentered})
    if not all(each.gold_digest for each in plan.ranking.sets):
        joined = replace(joined, signature="")

    details = {each.name: each.details for each in plan.competitors}
    board.data = show_board(
        joined, details, slug=board.slug, awaited_gold=plan.awaited_gold
    ).to_json()
    del board.data["complete"]  # That follows from the revisions when the board is read.
    board.contrastive = [contrastive_to_json(row) for row in plan.contrastive]
    board.members = plan.members_to_json()
    board.ranking, board.resamples = assembly.main.stored, plan.ranking.settings.resamples
    board.fingerprint = digest(board.data, board.contrastive)
    board.scoring_key, board.naming, board.shown_at = plan.scoring_key, plan.naming, timezone.now()
    board.tested = has_failed or assembly.is_tested
    board.terms_tested = has_failed or assembly.are_terms_tested
    if board.tested and not has_failed:
        board.error = ""


class _Last:
    """What a board showed last, under the same ranking, of the competitors that it still has."""

    def __init__(self, board: Board, assembly: Assembly) -> None:
        self.stability = scoring.Stability()
        self.clusters: dict[str, int] = {}
        self.term_clusters: dict[tuple[str, str], dict[str, int]] = {}
        if board.ranking_id != assembly.main.stored.pk:
            return
        if assembly.is_tested and assembly.are_terms_tested:
            return
        now = {frozenset(c.member.entries.values()): c.name for c in assembly.plan.competitors}
        names = {
            name: now.get(frozenset(member.entries.values()))
            for name, member in read_members(board.members).items()
        }

        def rename(numbers: Mapping[str, int | None]) -> dict[str, int]:
            return {new: n for old, n in numbers.items() if n and (new := names.get(old))}

        shown = scoring.Board.from_json(board.data)
        self.stability = scoring.Stability(shown.stability, shown.rank_stability)
        self.clusters = rename({row.name: row.cluster for row in shown.entries})
        for term in shown.terms:
            numbers = {name: cell.cluster for name, cell in term.entries.items()}
            self.term_clusters[term.pair, term.figure] = rename(numbers)


def _join(assembly: Assembly, last: _Last) -> scoring.Board:
    ranking = assembly.plan.ranking
    stability = assembly.stability or last.stability
    board = replace(
        _with_interim_clusters(assembly.main, last.clusters),
        stability=stability.by_value,
        rank_stability=stability.by_rank,
    )
    if not assembly.terms:
        return board
    terms = [
        _with_interim_clusters(ranked, last.term_clusters.get((term.pair, term.figure), {}))
        for term, ranked in zip(ranking.terms, assembly.terms, strict=True)
    ]
    return scoring.with_terms(board, ranking, terms)


def _with_interim_clusters(ranked: Ranked, last: Mapping[str, int]) -> scoring.Board:
    """Return the board, with the best clusters at hand while p-values that decide them are due.

    Those are the last ones, unless a further entry's are decided once the least tested entries
    are left out. So an entry gets its cluster even if the next one always arrives before that.
    """
    board = ranked.board
    if not ranked.couples_due or any(row.cluster for row in board.entries):
        return board
    rows = [row for row in board.entries if row.rank]
    gaps = Counter(name for couple in ranked.couples_due for name in couple)
    new = sorted((row for row in rows if row.name not in last), key=lambda row: -gaps[row.name])
    numbers = last
    # Clusters among fewer than half of the entries would say little about the board.
    for count in range(1, min(len(new), (len(rows) + 1) // 2)):
        left_out = {row.name for row in new[:count]}
        kept = [row for row in rows if row.name not in left_out]
        if decided := clusters(kept, board.p_values or {}):
            numbers = decided
            break
    entries = tuple(replace(row, cluster=numbers.get(row.name)) for row in board.entries)
    return replace(board, entries=entries)
