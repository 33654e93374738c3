"""Building and freezing a phase's boards as jobs, each held by a lease and tried a bounded time."""

from functools import partial

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from leaderboard.campaigns import audit
from leaderboard.campaigns.audit import Action, Actor
from leaderboard.campaigns.models import Phase
from leaderboard.campaigns.notices import tell_organisers
from leaderboard.campaigns.revisions import BUILD_BOARDS
from leaderboard.core.errors import Refusal
from leaderboard.core.jobs.dispatch import enqueue_on_commit
from leaderboard.core.jobs.leases import RELEASED, UNTRIED, Claim, run_leased
from leaderboard.standings.boards import building, snapshots
from leaderboard.standings.models import PhaseJob

Kind = PhaseJob.Kind
TASKS: dict[str, str] = {Kind.BUILD: BUILD_BOARDS, Kind.FREEZE: snapshots.FREEZE}


def phases_due(kind: str) -> QuerySet[Phase]:
    """Return the phases that need a job of this kind. One that failed waits for an organiser."""
    phases = building.phases_behind() if kind == Kind.BUILD else snapshots.phases_to_freeze()
    return phases.filter(~Exists(_jobs_of_phase(kind).filter(failed=True)))


def run(kind: str, phase_id: int) -> None:
    """Build or freeze the phase's boards, if that is due and no other worker is doing it."""
    due = phases_due(kind).filter(pk=phase_id)
    revision = due.values_list("revision", flat=True).first()
    if revision is None:
        return
    try:
        job, _ = PhaseJob.objects.get_or_create(phase_id=phase_id, kind=kind)
    except IntegrityError:
        return  # The phase has just been deleted.
    run_leased(PhaseJob.objects.filter(failed=False), job.pk, partial(_work, job), _give_up)
    # Another worker may have dropped a change's message while this one held the job.
    if due.filter(revision__gt=revision).exists():
        enqueue_on_commit(TASKS[kind], phase_id)


def sweep() -> None:
    for kind, task in TASKS.items():
        held = _jobs_of_phase(kind).filter(lease_until__gte=timezone.now())
        for phase_id in phases_due(kind).filter(~Exists(held)).values_list("pk", flat=True):
            enqueue_on_commit(task, phase_id)


@transaction.atomic
def retry(actor: Actor, job: PhaseJob) -> None:
    if not PhaseJob.objects.filter(pk=job.pk, failed=True).update(**UNTRIED, failed=False):
        raise Refusal("Only a job that failed can be tried again.")
    audit.log(job.phase.task.campaign, actor, Action.RETRIED, job)
    enqueue_on_commit(TASKS[job.kind], job.phase_id)


def _jobs_of_phase(kind: str) -> QuerySet[PhaseJob]:
    return PhaseJob.objects.filter(phase=OuterRef("pk"), kind=kind)


def _work(job: PhaseJob, claim: Claim) -> None:
    # Both check revisions before they write, so they do no harm after the lease is lost.
    is_unfinished = False
    if job.kind == Kind.BUILD:
        is_unfinished = building.build_boards(job.phase_id)
    else:
        snapshots.freeze(job.phase_id)
    claim.row.update(**UNTRIED)
    if is_unfinished:
        enqueue_on_commit(BUILD_BOARDS, job.phase_id)


@transaction.atomic
def _give_up(claim: Claim, error: str) -> None:
    job = claim.row.first()
    if job is not None and claim.row.update(**RELEASED, failed=True, error=error):
        tell_organisers(
            job.phase.task.campaign,
            "a board job failed",
            f"{job} failed on every try. You can read why and retry it.",
        )
