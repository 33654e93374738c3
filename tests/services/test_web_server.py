"""The real web server, with clients on bad connections."""

import socket
from contextlib import ExitStack

import pytest

from tests.factories import synthetic_file
from tests.quick_site import QuickSite
from tests.services.campaign import PHASE, Campaign


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    few = {"MTBOARD_WEB_PROCESSES": 1, "MTBOARD_WEB_THREADS": 1}
    folder = tmp_path_factory.mktemp("site")
    with QuickSite(folder, "--only=web", **few, MTBOARD_CLIENT_SILENCE_SECONDS=300) as site:
        yield Campaign(site)


def begin_upload(campaign, length=1000, token=""):
    connection = socket.create_connection(("127.0.0.1", campaign.site.port), timeout=60)
    connection.sendall(
        f"POST {PHASE}/submissions HTTP/1.1\r\nHost: 127.0.0.1\r\n"
        f"Authorization: Bearer {token or campaign.tokens['ann']}\r\n"
        f"Content-Length: {length}\r\n"
        "Content-Type: multipart/form-data; boundary=b\r\n\r\n--b\r\n".encode()
    )
    return connection


def test_stalled_uploads_hold_nobody_up(campaign):
    with ExitStack() as stack:
        for _ in range(20):
            stack.enter_context(begin_upload(campaign))

        assert campaign.post().status_code == 201


def test_an_upload_that_breaks_off_uses_nothing_up(campaign):
    left = campaign.uploads_left()

    with begin_upload(campaign) as connection:
        connection.shutdown(socket.SHUT_WR)
        reply = connection.makefile().read()

    assert reply.startswith("HTTP/1.1 400")
    assert "broke off" in reply
    assert campaign.uploads_left() == left


def test_an_upload_that_is_too_large_is_refused_before_it_is_sent(campaign):
    with begin_upload(campaign, length=2**30) as connection:
        assert connection.makefile().readline().startswith("HTTP/1.1 413")


def test_a_large_body_from_a_stranger_is_refused_before_it_is_sent(campaign):
    with begin_upload(campaign, length=2**28, token="wrong") as connection:
        assert connection.makefile().readline().startswith("HTTP/1.1 401")


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_stranger_who_sends_all_of_a_large_body_still_gets_the_reply(campaign, is_chunked):
    chunks = [bytes(2**20)] * 20
    with campaign.site.client() as client:
        reply = client.post(f"{PHASE}/check", content=chunks if is_chunked else b"".join(chunks))
    assert reply.status_code == 401


def test_a_teams_large_file_is_taken_and_comes_back_whole(campaign):
    data = synthetic_file(noise=1).data + (b" " * 1023 + b"\n") * 10 * 2**10
    with campaign.site.client(campaign.tokens["ann"]) as client:
        submission = client.post(f"{PHASE}/submissions", files={"file": ("large.txt", data)}).json()
        (file,) = submission["files"]
        reply = client.get(f"/api/v1/submissions/{submission['id']}/files/{file['id']}")
    assert reply.content == data


def test_a_port_in_use_is_explained(campaign):
    done = campaign.site.mtboard("serve", "--port", campaign.site.port, check=False)

    assert done.returncode == 1
    assert "Choose another with --port" in done.stderr
