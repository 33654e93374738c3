"""Services by which the site's staff manage accounts."""

from django.db import transaction
from django.db.models import Q

from leaderboard.accounts.models import ApiToken, User
from leaderboard.accounts.rates import is_first_use
from leaderboard.accounts.resets import reset_link
from leaderboard.campaigns import audit
from leaderboard.campaigns.audit import Action
from leaderboard.campaigns.models import Campaign
from leaderboard.campaigns.permissions import Viewer
from leaderboard.core.errors import NotAllowed, Refusal


def is_staff(user: Viewer) -> bool:
    return user.is_active and (user.is_staff or user.is_superuser)


def may_manage(actor: Viewer, user: User) -> bool:
    return actor.is_superuser or (is_staff(actor) and not user.is_staff and not user.is_superuser)


def allow_campaigns(actor: User, user: User, allowed: bool) -> None:
    if not is_staff(actor):
        raise NotAllowed("Only staff decide who may create campaigns. Ask one of them.")
    _require_manager(actor, user)
    User.objects.filter(pk=user.pk).update(may_create_campaigns=allowed)


def revoke_token(actor: User, token: ApiToken) -> None:
    _require_manager(actor, token.user)
    token.delete()


@transaction.atomic
def issue_reset_link(actor: User, user: User) -> str:
    """Return a password reset link. It gives the account away, so the user's campaigns log it."""
    if not may_manage(actor, user):
        raise NotAllowed("Only a superuser can issue a reset link for staff. Ask one.")
    if not user.is_active:
        raise Refusal(f"The account of {user} is switched off. Switch it on in the admin panel.")
    log_in_campaigns(actor, user, Action.RESET_LINK_ISSUED)
    return reset_link(user)


def refuse_repeated_secret(actor: User, nonce: str) -> None:
    """Refuse a form whose reply showed a secret, when a reload sends it again."""
    if nonce and not is_first_use(actor.pk, nonce):
        raise Refusal(
            "That link was issued already, and is shown only once. "
            "Issue another if you did not copy it."
        )


def log_in_campaigns(actor: User, user: User, action: Action, **data: str) -> None:
    """Log what was done to an account in each campaign that it organises or takes part in."""
    theirs = Q(organisers=user) | Q(teams__memberships__user=user)
    for campaign in Campaign.objects.filter(theirs).distinct():
        audit.log(campaign, actor, action, user, **data)


def _require_manager(actor: User, user: User) -> None:
    if not may_manage(actor, user):
        raise NotAllowed("Only a superuser manages the accounts of staff. Ask one.")
