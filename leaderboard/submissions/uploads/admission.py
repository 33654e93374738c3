"""Middleware that takes a large request only from someone who may have a use for one."""

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse

from leaderboard.accounts.api import TOKEN
from leaderboard.accounts.models import User
from leaderboard.campaigns.permissions import may_organise
from leaderboard.core.http.api import refuse_token
from leaderboard.core.http.failures import failure
from leaderboard.core.http.middleware import View
from leaderboard.core.http.request_buffer import ASKS_ADMISSION, is_large
from leaderboard.submissions.uploads.checks import TEAMLESS_LIMIT
from leaderboard.teams.models import Team


def admit_large_requests(get_response: View) -> View:
    """`RequestBuffer` asks this before it keeps a large body, and takes a 204 for a yes."""

    def respond(request: HttpRequest) -> HttpResponse:
        if ASKS_ADMISSION in request.META:
            return _turn_away(request) or HttpResponse(status=204)
        declared = str(request.META.get("CONTENT_LENGTH"))
        if declared.isdecimal() and is_large(int(declared)):
            return _turn_away(request) or get_response(request)
        return get_response(request)

    return respond


def _turn_away(request: HttpRequest) -> HttpResponse | None:
    is_api = request.path.startswith("/api/")
    user = TOKEN(request) if is_api else request.user
    if isinstance(user, User):
        return None if _may_send_much(user) else failure(request.path, 413, TEAMLESS_LIMIT)
    if not is_api:
        return redirect_to_login(request.path)
    return refuse_token()


def _may_send_much(user: User) -> bool:
    return (
        may_organise(user)
        or Team.objects.filter(memberships__user=user, status=Team.Status.APPROVED).exists()
    )
