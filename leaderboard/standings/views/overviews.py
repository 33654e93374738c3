"""The front page, a campaign's results, a phase's overview, and how scores are computed."""

from django.core.paginator import Paginator
from django.db.models import prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

import scoring
from leaderboard.campaigns.permissions import may_create_campaigns, may_see_test_data
from leaderboard.campaigns.selectors import (
    campaign_or_404,
    listed_campaigns,
    listed_phases,
    phase_or_404,
)
from leaderboard.campaigns.views import render_within
from leaderboard.standings.boards.columns import figure_anchor
from leaderboard.standings.boards.overview import choose_columns, overview_rows
from leaderboard.standings.exports.method import describe_scope
from leaderboard.standings.selectors import boards_of, real_names, with_contents
from leaderboard.standings.views.listing import list_campaign
from leaderboard.standings.views.polling import stamp_of, unchanged
from leaderboard.standings.views.verdicts import describe_lead
from leaderboard.submissions.visibility import sight

_CAMPAIGNS_A_PAGE = 20


@require_safe
def front(request: HttpRequest) -> HttpResponse:
    campaigns = listed_campaigns(request.user).prefetch_related("tasks__phases")
    page = Paginator(campaigns, _CAMPAIGNS_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "listings": [list_campaign(campaign) for campaign in page],
        "may_create": may_create_campaigns(request.user),
    }
    return render(request, "standings/front.html", context)


@require_safe
def scores(request: HttpRequest) -> HttpResponse:
    context = {
        "figures": scoring.FIGURES.values(),
        "tests": scoring.TESTS,
        "protocols": [each for kind in scoring.KINDS.values() for each in kind.protocols.values()],
    }
    return render(request, "standings/scores.html", context)


@require_safe
def results(request: HttpRequest, campaign: str) -> HttpResponse:
    found = campaign_or_404(request.user, campaign)
    boards = boards_of(request.user, list(listed_phases(found)))
    columns = {phase: choose_columns(views) for phase, views in boards.items()}
    with_contents([views[0] for views in columns.values() if views])
    phases = [
        (phase, views, describe_lead(views[0].board) if views else None)
        for phase, views in columns.items()
    ]
    return render_within(request, found, "standings/results.html", phases=phases)


@require_safe
def phase_overview(request: HttpRequest, campaign: str, task: str, phase: str) -> HttpResponse:
    found = phase_or_404(request.user, campaign, task, phase)
    seen = sight(request.user, found)
    prefetch_related_objects([found], "test_sets__inputs")
    views = boards_of(request.user, [found])[found]
    shown = choose_columns(views)
    stamp = stamp_of(shown)
    if reply := unchanged(request, stamp):
        return reply
    boards = [view.board for view in with_contents(shown)]
    rows = overview_rows(boards, real_names(found, seen)) if shown else []
    further = [view for view in shown if view.slug and not view.narrowed_to]
    context = {
        "phase": found,
        "seen": seen,
        "test_sets": found.active_test_sets,
        "columns": shown,
        "further": [(view, describe_scope(view.definition)) for view in further],
        "is_over_pairs": bool(boards) and boards[0].is_over_pairs,
        "rows": rows,
        "has_winners": any(each.winner for row in rows for each in row.standings),
        "figure": scoring.get_figure(found.task.primary),
        "anchor": figure_anchor(found.task.primary),
        "protocol": found.task.protocol.upper(),
        "kind": scoring.get_kind(found.task.kind),
        "rebuilding": not all(view.complete for view in shown),
        "awaited": shown and not rows and found.state == "open",
        "stamp": stamp,
        "has_test_data": may_see_test_data(request.user, found),
    }
    return render(request, "standings/phase.html", context)
