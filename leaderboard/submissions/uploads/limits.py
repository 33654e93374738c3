"""When a team may upload, and how often."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from django.db.models import Count, Q
from django.utils import timezone

import scoring
from leaderboard.campaigns.models import Phase, TestSet
from leaderboard.core.errors import LimitReached, NotAllowed
from leaderboard.core.times import format_time
from leaderboard.submissions.models import Status
from leaderboard.teams.models import Team
from leaderboard.teams.selectors import allowance_of, deadline_of

NO_TEAM = "Create or join a team in this campaign first."


@dataclass(frozen=True)
class UploadsLeft:
    """A team's uploads left for one language pair. None means no limit."""

    today: int | None
    total: int | None


def closed_reason(team: Team, phase: Phase, when: datetime | None = None) -> str:
    """Why the team cannot upload or change its entries at that time; empty if it can."""
    when = when or timezone.now()
    if phase.shut_reason:
        return f"{phase.shut_reason} Only they can open it again."
    if team.status != Team.Status.APPROVED:
        return "The organisers have not approved your team. Ask them to."
    if phase.opens is not None and when < phase.opens:
        return f"This phase opens at {format_time(phase.opens, seconds=True)}. Come back then."
    if phase.published_by(when):
        return "This phase is closed: its results are published. Only organisers can change them."
    deadline = deadline_of(team, phase)
    if deadline is not None and deadline < when:
        closed = format_time(deadline, seconds=True)
        return f"This phase closed at {closed}. The organisers can give your team more time."
    return ""


def require_open(team: Team, phase: Phase, when: datetime | None = None) -> None:
    if reason := closed_reason(team, phase, when):
        raise NotAllowed(reason)


def uploads_left(team: Team, phase: Phase, when: datetime | None = None) -> dict[int, UploadsLeft]:
    """The team's uploads left, by test set id. Withdrawn entries count, failed ones do not."""
    day = (when or timezone.now()).astimezone(UTC).date()
    counts = (
        team.entries.filter(test_set__phase=phase)
        .exclude(status=Status.FAILED)
        .order_by()
        .values("test_set")
        .annotate(total=Count("pk"), today=Count("pk", Q(submission__arrived_at__date=day)))
    )
    used = {row["test_set"]: (row["today"], row["total"]) for row in counts}
    extra = allowance_of(team, phase).extra_uploads

    def left(limit: int | None, spent: int) -> int | None:
        return None if limit is None else max(0, limit + extra - spent)

    result = {}
    for pk in phase.test_sets.values_list("pk", flat=True):
        today, total = used.get(pk, (0, 0))
        result[pk] = UploadsLeft(left(phase.daily_limit, today), left(phase.total_limit, total))
    return result


def require_uploads_left(
    team: Team, phase: Phase, test_sets: Iterable[TestSet], when: datetime
) -> None:
    left = uploads_left(team, phase, when)
    midnight = datetime.combine(when.astimezone(UTC).date() + timedelta(days=1), time(), UTC)
    problems, open_pairs = [], []
    for test_set in test_sets:
        if left[test_set.pk].total == 0:
            problems.append(
                f"Your team has used all of its uploads for {test_set.pair}. You can still mark an "
                "earlier one as primary, or ask the organisers for more."
            )
        elif left[test_set.pk].today == 0:
            problems.append(
                f"Your team has used today's uploads for {test_set.pair}. "
                f"The count starts again at {format_time(midnight)}."
            )
        else:
            open_pairs.append(test_set.pair)
    if problems and open_pairs:
        problems.append(f"You can still upload {', '.join(open_pairs)}: choose one pair at a time.")
    if problems:
        raise LimitReached(map(scoring.Problem, problems))
