"""Rows that belong to a campaign, and are shown to its organisers alone."""

from contextlib import suppress
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest

from leaderboard.campaigns.permissions import may_organise
from leaderboard.campaigns.selectors import organised_campaigns
from leaderboard.organisers.addresses import address_of
from leaderboard.organisers.admin.base import ServiceAdmin
from leaderboard.organisers.admin.filters import ByCampaign


class CampaignPartAdmin(ServiceAdmin):
    """Admin pages for rows of a campaign. `to_campaign` is the lookup from a row to it."""

    to_campaign = "campaign"
    # Whether the model's `get_absolute_url` is a page to link to.
    on_site = False

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        if self.to_campaign != "pk":
            self.related = [self.to_campaign, *self.related]

    def get_list_filter(self, request: HttpRequest) -> Any:
        by_campaign = [] if self.to_campaign == "pk" else [ByCampaign.at(self.to_campaign)]
        return [*by_campaign, *self.list_filter]

    def admits(self, request: HttpRequest) -> bool:
        return may_organise(request.user)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        own = {f"{self.to_campaign}__in": organised_campaigns(request.user).values("pk")}
        return super().get_queryset(request).filter(**own)

    def links(self, record: Any) -> dict[str, str]:
        links = {"View on site": record.get_absolute_url()} if self.on_site else {}
        with suppress(TypeError):
            links["Organiser's page"] = address_of(record)
        return links
