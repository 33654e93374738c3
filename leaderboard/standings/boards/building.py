"""Building a phase's boards from stored results and comparisons. It resamples nothing."""

from functools import cache

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from leaderboard.campaigns.board_definitions import BoardDefinition, Role, board_definitions
from leaderboard.campaigns.models import Phase, TestSet
from leaderboard.core.jobs.dispatch import enqueue_on_commit
from leaderboard.core.jobs.leases import UNTRIED
from leaderboard.standings.boards import definitions, rank_changes
from leaderboard.standings.boards.assembly import Assembly, show_assembly
from leaderboard.standings.boards.definitions import Place
from leaderboard.standings.boards.planning import OutOfTurn, Planner
from leaderboard.standings.boards.plans import Plan
from leaderboard.standings.boards.selection import line_up, load_names
from leaderboard.standings.models import Board
from leaderboard.standings.plots.drawing import ask_for_plots
from leaderboard.submissions.models import PENDING, Entry

TEST_BOARD = "slow.test_board"
_BUILD_ORDER = (Role.PAIR, Role.OVERALL, Role.PUBLIC, Role.NAMED)


def phases_behind() -> QuerySet[Phase]:
    """Return the phases that have a board to build."""
    return Phase.objects.filter(~Exists(overall_boards_if_built()))


def overall_boards_if_built() -> QuerySet[Board]:
    """Return a subquery of phases, which is empty unless all of the phase's boards are built."""
    overall = Board.objects.filter(Place().condition, phase=OuterRef("pk"))
    return overall.filter(phase_built__gte=OuterRef("revision"))


def build_boards(phase_id: int) -> bool:
    """Rebuild the phase's boards that are behind. After a burst of changes, one call does it all.

    Returns whether it ran out of its turn, and has to be called again.
    """
    # Revisions are read before entries, so a board is never older than its revision says.
    phase = phases_behind().select_related("task").filter(pk=phase_id).first()
    if phase is None:
        return False
    whole = sorted(board_definitions(phase), key=lambda each: _BUILD_ORDER.index(each.role))
    wanted = definitions.index_by_place(whole)
    stored = {
        Place.of_board(board): board
        for board in phase.boards.only(*vars(Place()), "phase", "revision", "naming")
    }
    for place in stored.keys() - wanted.keys():
        phase.boards.filter(place.condition, revision__lte=stored[place].revision).delete()

    names = cache(lambda: load_names(phase))
    planner = Planner(phase, cache(lambda test_set: line_up(test_set, names())))
    rescoring = _test_sets_being_rescored(phase)
    is_all_built, is_out_of_turn = True, False
    for place, definition in wanted.items():
        board = stored.get(place)
        if board is not None and board.revision >= definitions.revision_of(definition):
            continue
        # No board is built from half of the entries, unless there would be none to show.
        can_wait = bool(place.slug) or (board is not None and board.naming == phase.naming)
        is_scored = rescoring.isdisjoint(part.test_set.pk for part in definition.parts)
        if can_wait and not is_scored:
            is_all_built = False  # The last entry to finish raises the revision again.
            continue
        try:
            is_all_built &= _store(definition, planner.plan(definition), is_scored=is_scored)
        except OutOfTurn:
            is_all_built, is_out_of_turn = False, True
    if is_all_built:
        overall = phase.boards.filter(Place().condition, phase_built__lt=phase.revision)
        overall.update(phase_built=phase.revision)
    return is_out_of_turn


def _test_sets_being_rescored(phase: Phase) -> set[int]:
    unfinished = ~Q(scoring_key=F("test_set__scoring_key")) | Q(rescoring=True, status__in=PENDING)
    entries = Entry.objects.filter(unfinished, test_set__phase=phase, test_set__retired=False)
    return set(entries.order_by().values_list("test_set", flat=True).distinct())


@transaction.atomic
def _store(definition: BoardDefinition, plan: Plan, *, is_scored: bool) -> bool:
    """Show the plan, and ask for what it lacks. Returns False if the plan is out of date.

    `is_scored` says that no entry is still to be scored against its gold and settings.
    """
    covered = TestSet.objects.filter(pk__in=[part.test_set.pk for part in definition.parts])
    if definitions.scoring_key_of(covered) != plan.scoring_key:
        return False  # The gold changed during the build, which may have missed entries for that.
    board, _ = Board.objects.select_for_update(no_key=True).get_or_create(
        phase=definition.phase, **vars(Place.of_definition(definition))
    )
    revision = definitions.revision_of(definition)
    if board.revision >= revision:
        return True  # A newer build got here first.

    assembly = Assembly(board, plan)
    has_failed = board.tested and board.error
    has_new_members = board.members != plan.members_to_json()
    if board.ranking_id != assembly.main.stored.pk or (has_failed and has_new_members):
        # Taking the lease away stops a job that is working on other gold or settings.
        for field, value in UNTRIED.items():
            setattr(board, field, value)
    if board.scoring_key not in ("", plan.scoring_key) and board.data["entries"]:
        rank_changes.remember_ranks(board)
    board.plan, board.revision, board.sent_at = plan.to_json(), revision, timezone.now()
    show_assembly(board, assembly, has_failed=bool(board.tested and board.error))
    if is_scored:
        rank_changes.record_moves(board)
    board.save()
    if not (board.tested and board.terms_tested):
        enqueue_on_commit(TEST_BOARD, board.pk)
    ask_for_plots(board)
    return True
