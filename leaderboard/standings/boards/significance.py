"""The slow job: computing the intervals, p-values and stability that a board lacks."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from time import monotonic

from django.db import transaction
from django.utils import timezone

import scoring
from leaderboard.campaigns import audit, loading
from leaderboard.campaigns.audit import Action, Actor
from leaderboard.campaigns.board_definitions import board_definition
from leaderboard.campaigns.models import TestSet
from leaderboard.campaigns.notices import tell_organisers
from leaderboard.campaigns.revisions import raise_all_revisions
from leaderboard.core.errors import Refusal
from leaderboard.core.jobs.dispatch import enqueue_on_commit
from leaderboard.core.jobs.leases import UNTRIED, Claim, Superseded, run_leased
from leaderboard.standings.boards import batches, comparisons, definitions, turns
from leaderboard.standings.boards.assembly import Assembly, Ranked, show_assembly
from leaderboard.standings.boards.building import TEST_BOARD
from leaderboard.standings.boards.plans import Plan, digest_ranking
from leaderboard.standings.boards.turns import untested_boards
from leaderboard.standings.models import Board, Ranking
from leaderboard.standings.plots.drawing import ask_for_plots
from leaderboard.submissions.models import Entry
from leaderboard.submissions.results import scored_predictions
from scoring.ranking.kept_draws import KeptDraws

_CHECK_SECONDS = 0.5
# Enough for 50 entries on WMT26's 21 pairs.
_kept_draws = KeptDraws(256 * 2**20)


def take_next_turn(woken_for: int) -> None:
    """Give one turn to the board that is next, which need not be the one in the message."""
    if any(map(_take_turn, turns.waiting_boards(woken_for))):
        for board_id in turns.waiting_boards()[:1]:
            enqueue_on_commit(TEST_BOARD, board_id)


def complete_board(board_id: int) -> None:
    """Give the board every turn that it needs, unless one fails."""
    while _take_turn(board_id):
        pass


@transaction.atomic
def retry(actor: Actor, board: Board) -> None:
    """Queue the tests of a board that failed on every try."""
    failed = Board.objects.filter(pk=board.pk, tested=True).exclude(error="")
    if failed.exclude(plan__has_key="competitors").update(ranking=None):
        raise_all_revisions(board.phase)  # It has not been built since an upgrade.
    if not failed.update(**UNTRIED, tested=False):
        raise Refusal("Only a board whose tests failed can be tried again.")
    audit.log(board.phase.task.campaign, actor, Action.RETRIED, board)
    enqueue_on_commit(TEST_BOARD, board.pk)


def _take_turn(board_id: int) -> bool:
    """Return whether this worker got the board and finished a turn on it."""
    finished: list[Board] = []
    run_leased(
        untested_boards().exclude(ranking=None),
        board_id,
        lambda claim: finished.append(_test(claim)),
        _give_up,
        running={"last_turn_at": timezone.now()},
    )
    return bool(finished)


def _test(claim: Claim) -> Board:
    board = claim.row.select_related("phase__task", "test_set", "narrowed_to").first()
    if board is None:
        raise Superseded
    assembly = Assembly(board, Plan.from_json(board.plan))
    _, unshown = scoring.missing_comparisons(scoring.Board.from_json(board.data))
    if 0 < len(assembly.main.couples_due) < len(unshown):
        return _show(claim)  # A board with the same ranking has got further, perhaps to clusters.
    turn = partial(_Turn, claim, board, assembly.plan)
    with suppress(_Outranked):
        if not assembly.main.is_tested:
            turn().compare(assembly.main)
        elif assembly.stability is None:
            turn().measure_stability(assembly.main)
        elif board.tested and not assembly.are_terms_tested:
            turn().compare_terms([term for term in assembly.terms if not term.is_tested])
    return _show(claim)


class _Outranked(Exception):
    """A batch of a term gives way to a board that readers are waiting for."""


class _Turn:
    """One turn's work on a plan. What it computes is stored even if the plan has moved on."""

    def __init__(self, claim: Claim, board: Board, plan: Plan) -> None:
        self._progress = _watch(claim, board)
        self._members = {each.name: each.member for each in plan.competitors}
        test_sets = _load_test_sets(board, plan)
        if test_sets is None:
            # The gold or settings changed. The board leaves the queue until it has a new plan.
            claim.row.filter(revision=board.revision).update(ranking=None)
            raise Superseded
        self._test_sets = test_sets

    def compare_terms(self, terms: Iterable[Ranked]) -> None:
        """Take one term after another, so that cheap ones do not cost a turn each."""
        started = monotonic()
        for term in terms:
            self.compare(term)
            if monotonic() - started > batches.TURN_SECONDS / 2:
                return

    def compare(self, ranked: Ranked) -> None:
        """Compute and store one batch of the p-values and intervals that are due."""
        batch, keys, pairs = batches.choose_batch(ranked), ranked.keys, ranked.ranking.pairs
        golds = {pair: loading.gold_of(self._test_sets[pair]) for pair in pairs}
        entries = self._load_predictions(batch.names, pairs)

        started = monotonic()
        found = scoring.compare_entries(
            ranked.ranking,
            golds,
            {keys[name]: predictions for name, predictions in entries.items()},
            intervals=[keys[name] for name in batch.intervals],
            couples=[(keys[a], keys[b]) for a, b in batch.couples],
            progress=self._progress,
            kept=_kept_draws,
        )
        seconds = monotonic() - started
        comparisons.save_significance(ranked.stored, found)
        if batch.is_full:
            size = batches.next_batch_size(len(batch.couples), seconds)
            Ranking.objects.filter(pk=ranked.stored.pk).update(couples_a_turn=size)

    def measure_stability(self, ranked: Ranked) -> None:
        [pair] = ranked.ranking.pairs
        entries = self._load_predictions(ranked.keys, [pair])
        found = scoring.measure_stability(
            loading.gold_of(self._test_sets[pair]),
            [entries[name][pair] for name in sorted(entries)],
            ranked.ranking.sets[0].settings,
        )
        comparisons.save_stability(ranked.stored, list(ranked.keys.values()), found)

    def _load_predictions(
        self, names: Iterable[str], pairs: Iterable[str]
    ) -> dict[str, dict[str, scoring.Predictions]]:
        """Return these competitors' predictions, by name and pair."""
        ids = {name: {p: self._members[name].entries[p] for p in pairs} for name in names}
        wanted = [pk for own in ids.values() for pk in own.values()]
        entries = Entry.objects.select_related("result").in_bulk(wanted)

        def load(pair: str, pk: int) -> scoring.Predictions:
            entry = entries.get(pk)
            if entry is None or entry.result is None:
                raise Superseded  # It was removed, is being scored again, or no longer fits.
            entry.test_set = self._test_sets[pair]
            return scored_predictions(entry)

        return {name: {p: load(p, pk) for p, pk in own.items()} for name, own in ids.items()}


def _load_test_sets(board: Board, plan: Plan) -> dict[str, TestSet] | None:
    """Return the board's test sets by the plan's pairs, or None if their ranking is another."""
    definition = board_definition(board.phase, board.pair)
    if definition is not None and board.narrowed_to is not None:
        definition = definition.narrowed(board.narrowed_to.pair)
    if definition is None:
        return None
    ranking, manifests = definitions.ranking_of(definition), definitions.manifests_of(definition)
    if digest_ranking(ranking, manifests) != digest_ranking(plan.ranking, plan.manifests):
        return None
    # The plan may still have a pair's former name.
    current = {part.test_set.pair: part.test_set for part in definition.parts}
    return {old: current[new] for old, new in zip(plan.ranking.pairs, ranking.pairs, strict=True)}


def _watch(claim: Claim, board: Board) -> Callable[[int, int], None]:
    """Return a progress callback that ends the work if the lease is lost or it is outranked."""
    checked_at = monotonic()

    def progress(done: int, total: int) -> None:
        nonlocal checked_at
        if monotonic() - checked_at > _CHECK_SECONDS:
            claim.check()
            if turns.is_outranked(board):
                raise _Outranked
            checked_at = monotonic()

    return progress


@transaction.atomic
def _show(claim: Claim, error: str = "") -> Board:
    """Show the board's newest plan with all that is stored now, and give the board back."""
    board: Board | None = claim.row.select_for_update(no_key=True).first()
    if board is None:
        raise Superseded
    for field, value in {**UNTRIED, "error": error, "sent_at": timezone.now()}.items():
        setattr(board, field, value)
    show_assembly(board, Assembly(board, Plan.from_json(board.plan)), has_failed=bool(error))
    board.save()
    ask_for_plots(board)
    return board


@transaction.atomic
def _give_up(claim: Claim, error: str) -> None:
    if claim.row.select_for_update(no_key=True).first() and (board := _show(claim, error)).error:
        tell_organisers(
            board.phase.task.campaign,
            "a significance job failed",
            f"The tests of {board} failed on every try. You can read why and retry them.",
        )
