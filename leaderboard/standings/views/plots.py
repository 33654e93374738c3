"""A board's plots: their page and their files."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.text import slugify
from django.views.decorators.http import require_safe

from leaderboard.core.storage import blobs
from leaderboard.standings.models import Drawing
from leaderboard.standings.plots.access import (
    CONTENT_TYPES,
    is_gold_released,
    log_gold_downloads,
    visible_plots,
)
from leaderboard.standings.plots.marking import has_spans
from leaderboard.standings.views.boards import find_board, frame
from leaderboard.standings.views.polling import stamp_of, unchanged

# An SVG is styled from within. It may run and load nothing, and has no share in the site's origin.
_SVG_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'; sandbox"


@require_safe
def plots(request: HttpRequest, **address: str) -> HttpResponse:
    view = find_board(request, **address)
    drawing = Drawing.objects.filter(board=view.stored).first()
    being_drawn = bool(drawing and view.stored and drawing.drawn_for != view.stored.shown_at)
    released = is_gold_released(view.phase)
    stamp = stamp_of([view], being_drawn, released)
    if reply := unchanged(request, stamp):
        return reply
    visible = list(visible_plots(view.phase, view.seen).filter(board=view.stored))
    by_entry = {plot.entry: plot for plot in visible if plot.entry}
    context = frame(view, "plots/") | {
        "plots": [plot for plot in visible if not plot.entry],
        "names": [row.name for row in view.board.entries if row.name in by_entry],
        # Only on request, since looking at one may count as downloading the gold.
        "chosen": by_entry.get(request.GET.get("entry", "")),
        "logged": any(plot.gives_gold_values for plot in visible),
        "released": released,
        "has_spans": has_spans(view.board.kind),
        "being_drawn": being_drawn,
        "failure": drawing.error if drawing and not being_drawn else "",
        "rebuilding": being_drawn or not view.complete,
        "stamp": stamp,
    }
    return render(request, "standings/plots.html", context)


@require_safe
def plot_file(request: HttpRequest, plot_id: int, suffix: str, **address: str) -> HttpResponse:
    view = find_board(request, **address)
    plot = get_object_or_404(visible_plots(view.phase, view.seen), board=view.stored, pk=plot_id)
    response = HttpResponse(blobs.read(getattr(plot, suffix)), content_type=CONTENT_TYPES[suffix])
    log_gold_downloads(request.user, view.phase.task.campaign, [(view, plot)])
    name = slugify(f"{view.word} {plot.kind} {plot.entry[:40]}")
    # An <img> shows an attachment all the same.
    response["Content-Disposition"] = f'attachment; filename="{name}.{suffix}"'
    if suffix == "svg":
        response["Content-Security-Policy"] = _SVG_POLICY
    return response
