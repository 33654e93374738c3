"""Acting as a participant in tests: by browser session, by token, and with files."""

import html
import re

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from leaderboard.accounts.tokens import create_token
from leaderboard.teams.selectors import team_of
from leaderboard.teams.services import add_member
from tests.factories import make_user

API = "/api/v1/campaigns/camp/tasks/sentence/phases/test"
HOSTILE = '<script>alert(1)</script> & "x"'
HOSTILE_ESCAPED = "&lt;script&gt;alert(1)&lt;/script&gt; &amp; &quot;x&quot;"


def signed_in(user):
    client = Client()
    if user is not None:
        client.force_login(user)
    return client


def with_token(user):
    if user is None:
        return Client()
    return Client(headers={"Authorization": f"Bearer {create_token(user, 'test')}"})


def attached(file):
    return SimpleUploadedFile(file.name, file.data)


def make_teammate(user, campaign, name="mate"):
    mate = make_user(name)
    add_member(None, team_of(user, campaign), mate)
    return mate


def queries_of(client, path):
    with CaptureQueriesContext(connection) as queries:
        assert client.get(path).status_code == 200
    return len(queries)


def form_fields(reply):
    """The hidden inputs of a page, which a browser would send back with its form."""
    inputs = re.findall(r'<input type="hidden" name="([\w-]+)" value="([^"]*)"', reply.text)
    return {name: html.unescape(value) for name, value in inputs}
