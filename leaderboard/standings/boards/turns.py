"""Sharing the significance workers: which board has the next turn.

A turn is one batch of resampling, whose results are stored at once. So a long job loses
nothing by stopping between turns, and holds nobody up for longer than one.
"""

from datetime import UTC, datetime
from enum import IntEnum

from django.db.models import Exists, Max, OuterRef, Q, QuerySet
from django.utils import timezone

from leaderboard.campaigns.slugs import PUBLIC
from leaderboard.standings.models import Board
from leaderboard.submissions.models import PENDING, Entry, Status

_NEVER = datetime.min.replace(tzinfo=UTC)


class Priority(IntEnum):
    MAIN = 0
    # One pair of a named or public board, or a board that is hidden beside a public one.
    SECONDARY = 1
    TERMS = 2


def untested_boards() -> QuerySet[Board]:
    """Return the boards that lack comparisons, those of their terms included."""
    return Board.objects.filter(Q(tested=False) | Q(terms_tested=False))


def priority_of(board: Board) -> Priority:
    if board.tested:
        return Priority.TERMS
    is_hidden_side = board.phase.is_split and board.slug != PUBLIC and not board.phase.is_public
    return Priority.SECONDARY if board.narrowed_to_id or is_hidden_side else Priority.MAIN


def waiting_boards(woken_for: int | None = None) -> list[int]:
    """Return the ids of the boards that a worker can take, the next one first.

    Within a priority, campaigns take turns, and so do a campaign's boards. A board whose last try
    failed waits for a message of its own, `woken_for`, which the sweep sends after a pause.
    """
    free = _free_boards(woken_for)
    campaigns = {each.phase.task.campaign_id for each in free}
    last_turns: dict[int, datetime | None] = {}
    if len(campaigns) > 1:
        theirs = Board.objects.filter(phase__task__campaign__in=campaigns).order_by()
        last_turns = dict(theirs.values_list("phase__task__campaign").annotate(Max("last_turn_at")))

    def place(board: Board) -> tuple[object, ...]:
        campaigns_last = last_turns.get(board.phase.task.campaign_id) or _NEVER
        own_last, is_over_pairs = board.last_turn_at or _NEVER, board.test_set_id is None
        return priority_of(board), campaigns_last, own_last, is_over_pairs, board.pk

    return [board.pk for board in sorted(free, key=place)]


def is_outranked(board: Board) -> bool:
    """Whether a board is held for its terms while any board, itself included, lacks its tests."""
    if priority_of(board) != Priority.TERMS:
        return False
    is_behind = Board.objects.filter(pk=board.pk, tested=False).exists()
    return is_behind or not all(each.tested for each in _free_boards(None))


def _free_boards(woken_for: int | None) -> list[Board]:
    unread = ("plan", "data", "contrastive", "members", "previous")
    boards = untested_boards().exclude(ranking=None).select_related("phase__task").defer(*unread)
    now = timezone.now()
    # A worker that holds a board is also doing the work of others with the same ranking.
    busy = {each.ranking_id for each in boards if each.lease_until and each.lease_until >= now}
    # A mean over a team's new entries for some pairs and old ones for others is about to go.
    mixed = _phases_with_half_scored_uploads() if boards else set()
    return [
        each
        for each in boards
        if each.ranking_id not in busy and (not each.error or each.pk == woken_for)
        if each.test_set_id or each.narrowed_to_id or each.phase_id not in mixed
    ]


def _phases_with_half_scored_uploads() -> set[int]:
    scored = Entry.objects.filter(submission=OuterRef("submission"), status=Status.SCORED)
    pending = Entry.objects.filter(Exists(scored), status__in=PENDING, rescoring=False, error="")
    return set(pending.values_list("submission__phase", flat=True))
