"""Finding invitation links, and limiting their number."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.campaigns.permissions import Viewer, may_see_campaign
from leaderboard.core.errors import LimitReached
from leaderboard.core.records import locked
from leaderboard.teams.models import Invitation, Team
from leaderboard.teams.services import invite

MAX_OPEN = 30


def open_invitations(team: Team) -> QuerySet[Invitation]:
    return team.invitations.filter(expires_at__gte=timezone.now())


def find_invitation(user: Viewer, code: str) -> Invitation | None:
    found = Invitation.objects.select_related("team__campaign").filter(code=code).first()
    return found if found and may_see_campaign(user, found.team.campaign) else None


@transaction.atomic
def invite_within_limit(member: User, team: Team, email: str) -> Invitation:
    if open_invitations(locked(team)).count() >= MAX_OPEN:
        raise LimitReached(f"A team has at most {MAX_OPEN} open invitations. Revoke one first.")
    return invite(member, team, email)
