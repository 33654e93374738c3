"""Whether the site's parts are alive, and how much work waits for them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.db.models import Count, Min
from django.utils import timezone

from leaderboard.campaigns.models import Campaign
from leaderboard.core.jobs.dispatch import backlog
from leaderboard.operations.models import Heartbeat
from leaderboard.submissions.jobs import pending_entries

ROLES = ("scoring", "significance", "sweep")
BEAT_SECONDS = 10
MISSED_BEATS = 6


@dataclass(frozen=True)
class Queue:
    """A campaign's entries that are queued or being scored."""

    length: int
    oldest: datetime | None
    worker_seen: datetime | None


def queue_of(campaign: Campaign) -> Queue:
    waiting = pending_entries().filter(team__campaign=campaign)
    seen = Heartbeat.objects.filter(role="scoring").values_list("seen_at", flat=True).first()
    return Queue(**waiting.aggregate(length=Count("pk"), oldest=Min("queued_at")), worker_seen=seen)


def beat(role: str) -> None:
    """Record that this part of the site is running."""
    Heartbeat.objects.bulk_create(
        [Heartbeat(role=role, seen_at=timezone.now())],
        update_conflicts=True,
        unique_fields=["role"],
        update_fields=["seen_at"],
    )


def report() -> dict[str, Any]:
    """The body of /healthz. "degraded" means that uploads are taken but may not be scored yet."""
    try:
        seen, database = dict(Heartbeat.objects.values_list("role", "seen_at")), "ok"
    except (DatabaseError, InterfaceError):
        seen, database = {}, "down"
    broker = "down" if backlog("scoring") is None else "ok"
    workers = {role: _liveness(seen.get(role)) for role in ROLES}
    is_healthy = broker == "ok" and all(each["alive"] for each in workers.values())
    status = "down" if database == "down" else "ok" if is_healthy else "degraded"
    return {"status": status, "database": database, "broker": broker, "workers": workers}


def _liveness(seen_at: datetime | None) -> dict[str, Any]:
    allowed_silence = MISSED_BEATS * max(BEAT_SECONDS, settings.SWEEP_SECONDS)
    alive = seen_at is not None and (timezone.now() - seen_at).total_seconds() < allowed_silence
    return {"alive": alive, "last_seen": seen_at}
