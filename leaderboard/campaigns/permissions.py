"""Who may see and run a campaign. Who sees scores is decided in `submissions.visibility`."""

from django.contrib.auth.models import AnonymousUser
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.campaigns.models import Campaign, Phase

Viewer = User | AnonymousUser

_PREVIEWED = "_previewed_campaign"


def is_organiser(user: Viewer, campaign: Campaign) -> bool:
    """Whether the user organises the campaign. Superusers do, and other staff do not."""
    if not isinstance(user, User) or not user.is_active or _is_previewing(user, campaign):
        return False
    return user.is_superuser or campaign.pk in _organised_ids(user)


def may_organise(user: Viewer) -> bool:
    """Whether the user organises some campaign, or may create one."""
    return may_create_campaigns(user) or (isinstance(user, User) and bool(_organised_ids(user)))


def forget_roles(user: User) -> None:
    user.__dict__.pop("_organises", None)


def act_as_participant(user: Viewer, campaign: Campaign) -> None:
    """Take an organiser's rights from this user object, all but that of seeing the draft."""
    if is_organiser(user, campaign):
        setattr(user, _PREVIEWED, campaign.pk)


def may_create_campaigns(user: Viewer) -> bool:
    return isinstance(user, User) and (user.may_create_campaigns or user.is_superuser)


def may_see_campaign(user: Viewer, campaign: Campaign) -> bool:
    return not campaign.draft or is_organiser(user, campaign) or _is_previewing(user, campaign)


def may_see_test_data(user: Viewer, phase: Phase) -> bool:
    """Whether the user may have inputs and samples: once the phase opens, or as an organiser."""
    is_early = phase.opens is not None and timezone.now() < phase.opens and not phase.has_ended
    return not is_early or is_organiser(user, phase.task.campaign)


def _organised_ids(user: User) -> set[int]:
    # A request has its own user object, so this asks the database once a request.
    if "_organises" not in user.__dict__:
        rows = Campaign.organisers.through.objects.filter(user=user.pk)
        user.__dict__["_organises"] = set(rows.values_list("campaign", flat=True))
    organised: set[int] = user.__dict__["_organises"]
    return organised


def _is_previewing(user: Viewer, campaign: Campaign) -> bool:
    return hasattr(user, _PREVIEWED) and getattr(user, _PREVIEWED) == campaign.pk
