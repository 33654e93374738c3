"""The sweep's part for boards: resending their jobs, and announcing publication."""

from django.db import transaction
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.accounts.notices import notify
from leaderboard.campaigns.models import Phase
from leaderboard.core.jobs.leases import resend
from leaderboard.standings.boards import phase_jobs
from leaderboard.standings.boards.building import TEST_BOARD
from leaderboard.standings.boards.turns import untested_boards
from leaderboard.standings.models import PhaseJob
from leaderboard.standings.plots.drawing import DRAW_BOARD, pending_drawings


def has_work() -> bool:
    """Whether any job is due. Asked in the order in which work moves on, so that none is missed."""
    return (
        phase_jobs.phases_due(PhaseJob.Kind.BUILD).exists()
        or untested_boards().exists()
        or phase_jobs.phases_due(PhaseJob.Kind.FREEZE).exists()
        or pending_drawings().exists()
    )


def sweep(*, at_once: bool = False) -> None:
    phase_jobs.sweep()
    resend(untested_boards(), TEST_BOARD, at_once=at_once)
    resend(pending_drawings(), DRAW_BOARD, at_once=at_once)
    due = Phase.objects.filter(
        announced=False,
        publish_at__lte=timezone.now(),
        task__retired=False,
        task__campaign__draft=False,
    )
    for phase in due.select_related("task__campaign"):
        _announce(phase)


@transaction.atomic
def _announce(phase: Phase) -> None:
    if Phase.objects.filter(pk=phase.pk, announced=False).update(announced=True):
        campaign = phase.task.campaign
        participants = User.objects.filter(memberships__campaign=campaign, is_active=True)
        notify(
            participants.values_list("email", flat=True),
            f"{campaign.name}: results are published",
            f"The results of {phase.task.name}, {phase.name} are public.",
            phase.get_absolute_url(),
        )
