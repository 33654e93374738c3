"""Middleware for `submissions/progress.js`, which sends a form's files and shows their progress."""

from django.http import HttpRequest, HttpResponse

from leaderboard.core.http.middleware import View


def leave_redirects_to_script(get_response: View) -> View:
    """Answer the script with 204 and a `Location` in place of a redirect.

    A browser would follow the redirect out of sight, and use up the next page's messages.
    """

    def respond(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if "X-Upload-Progress" in request.headers and response.status_code in (302, 303):
            response.status_code = 204
        return response

    return respond
