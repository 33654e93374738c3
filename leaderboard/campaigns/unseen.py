"""Refusing to replace a test set's file that someone changed while a form was open.

A form carries the id of the latest event in its organiser's audit logs, so one number covers any
test sets that it turns out to be for.
"""

from collections.abc import Iterable, Sequence

from django.db.models import Max

from leaderboard.campaigns.audit import Action
from leaderboard.campaigns.checks import list_some
from leaderboard.campaigns.models import AuditEvent, TestSet
from leaderboard.campaigns.permissions import Viewer
from leaderboard.campaigns.selectors import organised_campaigns
from leaderboard.core.errors import Refusal
from leaderboard.core.times import format_time

_CHANGED_BY: dict[str, Sequence[Action]] = {
    "gold": (Action.GOLD_UPLOADED, Action.GOLD_CHOSEN, Action.GOLD_CORRECTED),
    "manifest": (Action.MANIFEST_SET, Action.MANIFEST_DROPPED),
    "documents": (Action.DOCUMENTS_SET, Action.DOCUMENTS_DROPPED),
    "inputs": (Action.INPUT_UPLOADED,),
}


def find_last_event(organiser: Viewer) -> int:
    events = AuditEvent.objects.filter(campaign__in=organised_campaigns(organiser))
    return events.aggregate(last=Max("pk"))["last"] or 0


def refuse_unseen(part: str, test_sets: Iterable[TestSet], last_event: int | None) -> None:
    """Refuse if their `part`, a key of `_CHANGED_BY`, changed after that event. None passes."""
    pairs = {str(each.pk): each.pair for each in test_sets if each.pk}
    if last_event is None or not pairs:
        return
    events = AuditEvent.objects.filter(
        pk__gt=last_event,
        action__in=_CHANGED_BY[part],
        object_type=TestSet._meta.label_lower,
        object_id__in=list(pairs),
    )
    if latest := events.first():
        changed = list_some(sorted({pairs[each.object_id] for each in events}))
        reason = f" Their reason: “{latest.data['reason']}”" if latest.data.get("reason") else ""
        raise Refusal(
            f"While this page was open, {latest.actor} changed the {part} of {changed}, at "
            f"{format_time(latest.created_at)}.{reason} Send this again to replace that, or "
            "leave the page to keep it."
        )
