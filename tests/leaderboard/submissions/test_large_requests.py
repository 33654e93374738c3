"""Large requests: who may send one, and that their files stay out of memory."""

import gzip
import io
import tracemalloc
import zipfile

import pytest
from django.core.handlers.wsgi import WSGIRequest
from django.test.client import BOUNDARY, MULTIPART_CONTENT, RequestFactory, encode_multipart

from leaderboard.core.http.files import download_stored, received
from leaderboard.core.storage import blobs
from leaderboard.submissions.models import Entry, ParsedPredictions
from leaderboard.submissions.predictions import predictions_of
from leaderboard.teams.models import Team
from scoring import File
from tests.factories import (
    SEGMENTS,
    make_participant,
    make_phase,
    make_user,
    synthetic_file,
    synthetic_values,
)
from tests.participants import API, attached, signed_in, with_token

pytestmark = pytest.mark.django_db
LARGE = File("large.bin", bytes(10 * 2**20))


def test_only_organisers_and_approved_teams_may_send_much():
    campaign = make_phase().task.campaign
    approved, pending = (make_participant(campaign, name) for name in ("approved", "pending"))
    Team.objects.filter(name="pending").update(status=Team.Status.PENDING)
    senders = [None, make_user("alone"), pending, approved, campaign.organisers.get()]

    def statuses(client_of, path):
        data = ({"file": attached(LARGE), "check": "1"} for _ in senders)
        return [client_of(user).post(path, next(data)).status_code for user in senders]

    assert statuses(with_token, f"{API}/check") == [401, 413, 413, 422, 422]
    assert statuses(signed_in, "/camp/sentence/test/upload/") == [302, 413, 413, 422, 422]


def test_files_on_disk_give_the_same_entries_and_downloads_as_files_in_memory(settings):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 10
    phase = make_phase(pairs=("en-de", "ro-en", "et-en"))
    plain = [synthetic_file(noise=1, seed=seed, name="en-de.txt") for seed in range(3)]
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as packing:
        packing.writestr("et-en.txt", plain[2].data)
    files = [plain[0], File("p.gz", gzip.compress(plain[1].data)), File("z", archive.getvalue())]
    client = with_token(make_participant(phase.task.campaign, "red"))

    data = {"file": list(map(attached, files)), "folder": ["", "ro-en", ""]}
    reply = client.post(f"{API}/submissions", data).json()

    ParsedPredictions.objects.all().delete()
    for seed, entry in enumerate(Entry.objects.all()):
        assert list(predictions_of(entry).values) == list(synthetic_values("sentence", 1, seed))
    assert seed == 2
    for file, stored in zip(files, reply["files"], strict=True):
        path = f"/api/v1/submissions/{reply['id']}/files/{stored['id']}"
        assert client.get(path).getvalue() == file.data


def test_receiving_storing_and_serving_a_file_hold_little_of_it_in_memory():
    large = File("large.bin", bytes(range(256)) * 2**17)
    body = encode_multipart(BOUNDARY, {"file": attached(large)})
    environ = RequestFactory().post("/").environ
    sent = {"CONTENT_TYPE": MULTIPART_CONTENT, "CONTENT_LENGTH": len(body)}
    request = WSGIRequest({**environ, **sent, "wsgi.input": io.BytesIO(body)})

    tracemalloc.start()
    (file,) = received(request.FILES.getlist("file"))
    sha256 = blobs.store_file(file)
    sizes = [blobs.open_file("again", sha256).size, sum(map(len, download_stored("x", sha256)))]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    request.close()

    assert sizes == [large.size] * 2
    assert peak < large.size / 4


@pytest.mark.parametrize(("name", "value"), [("MAX_ROWS", SEGMENTS - 1), ("MAX_UPLOAD_BYTES", 99)])
def test_a_file_past_a_limit_is_told_what_does_work(settings, name, value):
    phase = make_phase()
    client = with_token(make_participant(phase.task.campaign, "red"))
    setattr(settings, name, value)
    reply = client.post(f"{API}/submissions", {"file": attached(synthetic_file(noise=1))})
    assert "pair at a time" in reply.json()["detail"]
