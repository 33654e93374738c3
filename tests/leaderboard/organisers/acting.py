"""Acting as an organiser in tests: addresses, forms, and what a page says."""

import html
import io
import re
import zipfile
from contextlib import suppress
from html.parser import HTMLParser

from django.utils.html import strip_tags

from leaderboard.campaigns.models import AuditEvent, Campaign
from scoring import File
from tests.participants import attached, signed_in

HOME = "/organise/camp/"
TASK = HOME + "tasks/sentence/"
PHASE = TASK + "phases/test/"
TEST_SET = PHASE + "pairs/en-de/"
TASK_FORM = {
    "name": "Task sentence",
    "kind": "sentence",
    "systems_per_team": 1,
    "resamples": 100,
    "permutations": 1000,
    "seed": 4,
}
PHASE_FORM = {"name": "Test", "results": "hidden", "opens_zone": "UTC", "closes_zone": "UTC"}


def as_owner(slug="camp"):
    return signed_in(Campaign.objects.get(slug=slug).organisers.order_by("pk").first())


def send(client, address, **fields):
    """The text of the page that a POST ends on."""
    data = {name: _attach(value) for name, value in fields.items()}
    return text_of(client.post(address, data, follow=True))


def read(client, address):
    return text_of(client.get(address))


def text_of(response):
    assert response.status_code == 200
    spaced = re.sub(r"</?time\b[^>]*>", "", response.content.decode()).replace("<", " <")
    return re.sub(r"\s+", " ", html.unescape(strip_tags(spaced)))


def logged(topic):
    """The audit log's records on a topic as "actor: detail", the oldest first."""
    events = AuditEvent.objects.filter(topic=topic).order_by("pk")
    return [f"{event.actor}: {event.detail}" for event in events]


def zipped(name, *files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for file in files:
            archive.writestr(file.name, file.data)
    return File(name, packed.getvalue())


def _attach(value):
    if isinstance(value, list):
        return [_attach(each) for each in value]
    return attached(value) if isinstance(value, File) else value


class OpenForm:
    """A page's form as a browser holds it, to be sent later with whatever it showed."""

    def __init__(self, client, address, button):
        self.client, self.button = client, button
        self._take(client.get(address))

    def send(self, **changes):
        """Press the button. If the reply has the form again, that is the one now held."""
        reply = self.client.post(self.address, self.fields | changes, follow=True)
        with suppress(StopIteration):
            self._take(reply)
        return text_of(reply)

    def _take(self, reply):
        parser = _FormParser()
        parser.feed(reply.content.decode())
        action, self.fields, _ = next(form for form in parser.forms if self.button in form[2])
        self.address = action or reply.wsgi_request.path


class _FormParser(HTMLParser):
    """Collects each form's action, its fields' values and its text."""

    def __init__(self):
        super().__init__()
        self.forms, self._form, self._tag, self._name = [], None, "", ""

    def handle_starttag(self, tag, attrs):
        given, self._tag = dict(attrs), tag
        if tag == "form":
            self._form = [given.get("action"), {}, ""]
            self.forms.append(self._form)
        if self._form is None:
            return
        fields, kind = self._form[1], given.get("type")
        if tag in ("select", "textarea"):
            self._name = given["name"]
        elif tag == "option" and ("selected" in given or self._name not in fields):
            fields[self._name] = given["value"]
        elif kind == "submit":
            self._form[2] += given.get("value", "")
        elif tag == "input" and kind != "file" and (kind != "checkbox" or "checked" in given):
            fields[given["name"]] = given.get("value") or ("on" if kind == "checkbox" else "")

    def handle_data(self, data):
        if self._form is not None and self._tag == "textarea":
            self._form[1][self._name] = data.removeprefix("\n")
        elif self._form is not None:
            self._form[2] += data

    def handle_endtag(self, tag):
        self._tag = ""
        if tag == "form":
            self._form = None
