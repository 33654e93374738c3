"""Taking an upload: check it against the manifests, store it, and queue its entries."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime

from django.core.exceptions import ObjectDoesNotExist
from django.db import transaction
from django.utils import timezone

import scoring
from leaderboard.accounts.models import User
from leaderboard.campaigns import audit
from leaderboard.campaigns.audit import Action, Actor
from leaderboard.campaigns.models import Phase
from leaderboard.core.errors import Gone, NotAllowed, Refusal, refusing
from leaderboard.core.records import label_fields
from leaderboard.core.storage import blobs
from leaderboard.core.text import one_line
from leaderboard.submissions.models import Submission
from leaderboard.submissions.services import lock_entries, set_primary
from leaderboard.submissions.uploads.checks import Checked, check, check_for
from leaderboard.submissions.uploads.limits import NO_TEAM, require_open
from leaderboard.submissions.uploads.planning import Part, Plan, plan_upload
from leaderboard.submissions.uploads.records import files_digest, save_submission, store_upload
from leaderboard.submissions.uploads.repeats import Repeats
from leaderboard.teams.selectors import team_of
from leaderboard.teams.services import create_team


@dataclass(frozen=True)
class Receipt:
    """`repeated` says that the team had sent all of it before, and nothing was added."""

    submission: Submission
    repeated: bool = False
    # As a `Plan` has them.
    unchanged: Sequence[Part] = field(default=(), compare=False)
    notes: Sequence[str] = field(default=(), compare=False)


@dataclass(frozen=True)
class Forecast:
    """What Upload would do with files that fit: follow the `plan`, or give the `refusal`."""

    checked: Checked
    plan: Plan | None = None
    refusal: Refusal | None = None


def forecast_upload(
    user: User, phase: Phase, files: Sequence[scoring.File], *, pair: str = "", system: str = ""
) -> Forecast:
    """A participant's "Check only". Raises `Refusal` if the files do not fit. It stores nothing."""
    checked = check_for(user, phase, files, pair)
    try:
        draft = _build_draft(user, phase, files, system, timezone.now())
        with _explaining_changes(phase, checked):
            _complete_draft(draft, files, checked)
            return Forecast(checked, plan_upload(draft, checked, Repeats(files, checked.parts)))
    except Refusal as refusal:
        return Forecast(checked, refusal=refusal)


def submit(
    user: User,
    phase: Phase,
    files: Sequence[scoring.File],
    *,
    pair: str | None = None,
    system: str = "",
    description: str = "",
    primary: bool = False,
    arrived_at: datetime | None = None,
) -> Receipt:
    """Take a participant's upload. Only pairs with new predictions get an entry.

    `primary` marks every pair's entry, be it new or sent before. `arrived_at` is when the last
    byte arrived, by default now. Deadlines, publication and the daily limit go by that time,
    however long the upload has waited since.
    """
    draft = _build_draft(user, phase, files, system, arrived_at or timezone.now())
    checked = check(phase, files, pair, sender=user)
    _require_unchanged(phase, checked)
    draft.description = description.strip()
    repeats, stored = Repeats(files, checked.parts), None
    with _explaining_changes(phase, checked):
        _complete_draft(draft, files, checked)
        # Asked before the files are stored, so that a refusal leaves nothing behind,
        plan = plan_upload(draft, checked, repeats)
    if plan.fresh.parts:
        stored = store_upload(files, checked)
    with transaction.atomic():
        # and again under the team's lock, so that simultaneous uploads are counted in turn.
        lock_entries(draft.team, phase)
        _require_unchanged(phase, checked)
        plan = plan_upload(draft, checked, repeats) if stored else plan
        if stored and plan.fresh.parts:
            save_submission(draft, stored, plan.fresh)
        if primary:
            plan = _mark_primary(user, draft, plan)
    if plan.fresh.parts:
        return Receipt(draft, False, plan.unchanged, plan.notes)
    # A retry gets the answer of the first try, which may have repeated some pairs itself.
    earlier = max(
        (part.entry.submission for part in plan.parts),
        key=lambda each: (each.files_digest == draft.files_digest, each.arrived_at),
    )
    return Receipt(earlier, True, plan.unchanged, plan.notes)


def add_baseline(
    actor: Actor,
    phase: Phase,
    name: str,
    files: Sequence[scoring.File],
    *,
    pair: str | None = None,
    description: str = "",
) -> Submission:
    """Add an organiser's reference entry, free of dates and limits, as a team without members."""
    if phase.shut_reason:
        raise NotAllowed(f"{phase.shut_reason} Bring it back to add a baseline.")
    checked = check(phase, files, pair)
    campaign = phase.task.campaign
    team = campaign.teams.filter(name__iexact=one_line(name)).first()
    if team is not None and team.memberships.exists():
        raise Refusal(f"{team.name} is a participating team. Give the baseline another name.")
    draft = Submission(
        phase=phase,
        uploaded_by=actor,
        description=description.strip(),
        baseline=True,
        files_digest=files_digest(map(blobs.hash_file, files)),
    )
    stored = store_upload(files, checked)
    with transaction.atomic():
        _require_unchanged(phase, checked)
        draft.team = team or create_team(actor, campaign, name)
        names = {"phase": str(phase), "team": str(draft.team)}
        audit.log(campaign, actor, Action.BASELINE_ADDED, draft, **names)
        return save_submission(draft, stored, checked)


def _build_draft(
    user: User, phase: Phase, files: Sequence[scoring.File], system: str, arrived_at: datetime
) -> Submission:
    """An unsaved submission. Raises `NotAllowed` where no file could be taken."""
    team = team_of(user, phase.task.campaign)
    if team is None:
        raise NotAllowed(NO_TEAM)
    draft = Submission(
        phase=phase,
        team=team,
        uploaded_by=user,
        arrived_at=arrived_at,
        system=system.strip(),
        files_digest=files_digest(map(blobs.hash_file, files)),
        notice_due=True,
    )
    # A retry of an upload that made the deadline is answered even after it.
    if not team.submissions.filter(phase=phase, files_digest=draft.files_digest).exists():
        require_open(team, phase, arrived_at)
    return draft


def _complete_draft(draft: Submission, files: Sequence[scoring.File], checked: Checked) -> None:
    """Name the system after the files, unless the team has named it, and validate the fields."""
    method = next(iter(checked.parts.values())).method
    if not method and draft.phase.task.systems_per_team > 1:
        method = next(iter(scoring.group_entries([file.name for file in files])))
    draft.system = draft.system or one_line(method)[:100]
    with refusing(label_fields(draft)):
        draft.clean_fields()


def _require_unchanged(phase: Phase, checked: Checked) -> None:
    """Reading large files takes long enough for an organiser to act meanwhile."""
    current = Phase.objects.select_related("task__campaign").filter(pk=phase.pk).first()
    if current is None:
        raise Gone("The organisers have deleted this phase. See the campaign's page for others.")
    if current.shut_reason != phase.shut_reason or not set(
        current.test_sets.filter(retired=False).values_list("pk", "pair")
    ).issuperset((each.pk, each.pair) for each in checked.parts):
        raise NotAllowed(
            "The organisers changed this phase while your files were being read. This did not "
            "count towards your upload limit: open the upload page afresh, and send them again."
        )


@contextmanager
def _explaining_changes(phase: Phase, checked: Checked) -> Iterator[None]:
    """Without a lock, rows can go between two queries. Give that as the cause of what fails."""
    try:
        yield
    except (Refusal, LookupError, ObjectDoesNotExist):
        _require_unchanged(phase, checked)
        raise


def _mark_primary(user: User, draft: Submission, plan: Plan) -> Plan:
    saved = draft.entries.all() if plan.fresh.parts else []
    for entry in [*saved, *(part.entry for part in plan.unchanged)]:
        if not entry.is_primary:
            set_primary(user, entry, at=draft.arrived_at)
    return replace(plan, parts=[replace(part, ranked=True, rival=None) for part in plan.parts])
