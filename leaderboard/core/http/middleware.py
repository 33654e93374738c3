"""Middleware that adds security headers, compresses replies and explains failed requests."""

import sys
from collections.abc import Callable

from django.core.signals import got_request_exception
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.gzip import GZipMiddleware

from leaderboard.core.http.failures import explain_error

View = Callable[[HttpRequest], HttpResponse]

CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)
_TEXT_TYPES = ("text/", "application/json", "application/x-tex", "image/svg+xml")
# More than this would hold a thread for longer than it saves a reader.
_LARGEST_COMPRESSED = 16 * 2**20


class CompressText(GZipMiddleware):
    """Gzip text. Django pads each reply at random, so that its length gives no secret away."""

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        if (
            not response.get("Content-Type", "").startswith(_TEXT_TYPES)
            or int(response.get("Content-Length", "0")) > _LARGEST_COMPRESSED
            or "Content-Range" in response
            or request.method == "HEAD"
        ):
            return response
        return super().process_response(request, response)


def protective_headers(get_response: View) -> View:
    def respond(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        # What a page shows depends on who asks and when, so no shared cache may keep it.
        response.headers.setdefault("Cache-Control", "private, no-cache")
        return response

    return respond


def explain_failures(get_response: View) -> View:
    """Replace Django's 500 with a reply that says whether an outage or a bug caused it."""

    def respond(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if error := request.META.pop("mtboard.error", None):
            return explain_error(request.path, error)
        return response

    return respond


# Django turns an exception into a 500 at the layer where it is raised, and tells only this signal.
@receiver(got_request_exception)
def _remember_error(request: HttpRequest | None, **_: object) -> None:
    if request is not None:
        request.META["mtboard.error"] = sys.exception()
