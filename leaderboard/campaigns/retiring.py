"""Services that take part of a campaign out of use, and bring it back. Nothing is deleted."""

from django.db import transaction

from leaderboard.campaigns import audit
from leaderboard.campaigns.audit import Action, Actor
from leaderboard.campaigns.models import Campaign, Phase, Task, TestSet
from leaderboard.campaigns.revisions import raise_revision
from leaderboard.campaigns.selectors import campaign_of
from leaderboard.core.records import locked


@transaction.atomic
def set_retired(actor: Actor, record: Task | TestSet, retired: bool = True) -> None:
    """Take a task or test set off all boards and close it to uploads, or bring it back."""
    if isinstance(record, TestSet):
        raise_revision(record.phase_id, [record.pk])
    _set_flag(actor, record, "retired", retired, Action.RETIRED if retired else Action.BROUGHT_BACK)


@transaction.atomic
def set_archived(actor: Actor, record: Campaign | Task | Phase, archived: bool = True) -> None:
    """Unlist a record and close it to uploads, or undo that. Its addresses keep working."""
    action = Action.ARCHIVED if archived else Action.UNARCHIVED
    _set_flag(actor, record, "archived", archived, action)


def _set_flag(
    actor: Actor, record: Campaign | Task | Phase | TestSet, flag: str, value: bool, action: Action
) -> None:
    current = locked(record)
    if getattr(current, flag) != value:
        setattr(current, flag, value)
        current.save(update_fields=[flag])
        audit.log(campaign_of(current), actor, action, current)
    setattr(record, flag, value)
