"""Redis or PostgreSQL goes away under a running site, which recovers by itself."""

import signal

import httpx
import pytest

from tests.live import wait_for
from tests.services.campaign import PHASE, Campaign, FaultySite

BOARD = "/camp/sentence/test/en-de/"


@pytest.fixture(scope="module")
def site(tmp_path_factory, production):
    with FaultySite(tmp_path_factory.mktemp("site"), **production()) as running:
        yield running


@pytest.fixture(scope="module")
def campaign(site):
    return Campaign(site)


@pytest.fixture(autouse=True)
def free_worker(site):
    """A test that fails with a job held would hold up all those after it."""
    yield
    for started in site.folder.glob("*.started"):
        site.release(started.stem)


def health(site):
    with site.client() as client:
        reply = client.get("/healthz")
    return reply.status_code, reply.json()["status"], reply.json()["broker"]


def test_uploads_are_taken_while_redis_is_down_and_scored_when_it_is_back(site, campaign, redis):
    campaign.wait_for_board(campaign.upload())
    worker = site.pid_of("scoring")

    redis.stop()
    uploads = [campaign.upload() for _ in range(3)]
    assert campaign.get(BOARD).status_code == 200
    assert "ann" in campaign.board()
    assert health(site) == (200, "degraded", "down")
    assert {campaign.status(each) for each in uploads} == {"queued"}
    redis.start()

    for each in uploads:
        campaign.assert_scored_once(each)
    campaign.wait_for_board(uploads[-1])
    assert site.pid_of("scoring") == worker
    wait_for(lambda: health(site) == (200, "ok", "ok"), "a clean bill of health")


def test_a_worker_whose_job_ends_while_redis_is_down_takes_work_again(site, campaign, redis):
    held = campaign.upload("unacknowledged")
    worker = site.wait_for_start("unacknowledged")

    redis.stop()
    site.release("unacknowledged")
    site.wait_for_end("unacknowledged")
    campaign.assert_scored_once(held)
    redis.start()

    campaign.assert_scored_once(campaign.upload())
    assert site.pid_of("scoring") == worker


def test_uploads_are_taken_while_redis_hangs(campaign, redis):
    redis.process.send_signal(signal.SIGSTOP)
    try:
        uploads = [campaign.upload() for _ in range(3)]
    finally:
        redis.process.send_signal(signal.SIGCONT)

    for each in uploads:
        campaign.assert_scored_once(each)


def test_messages_that_redis_forgets_are_sent_again(site, campaign, redis):
    held = campaign.upload("forgotten")
    site.wait_for_start("forgotten")
    waiting = [campaign.upload() for _ in range(3)]

    with redis.client() as client:
        # For a moment after an outage the web server sends nothing, and leaves that to the sweep.
        wait_for(lambda: client.llen("scoring") >= len(waiting), "the messages")
        client.flushall()
    site.release("forgotten")

    for each in (held, *waiting):
        campaign.assert_scored_once(each)


def test_redis_keeps_no_copy_of_a_running_job_for_a_visibility_timeout_to_resend(
    site, campaign, redis
):
    submission = campaign.upload("visible")
    site.wait_for_start("visible")
    with redis.client() as client:
        assert client.keys("unacked*") == []
    site.release("visible")

    campaign.assert_scored_once(submission)
    assert len(site.starts("visible")) == 1


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGQUIT], ids=["shutdown", "crash"])
def test_a_database_restart_gives_a_clear_503_and_then_recovery(site, campaign, postgres, how):
    name = f"database-{how}"
    submission = campaign.upload(name)
    site.wait_for_start(name)
    left, pids = campaign.uploads_left(), site.pids()

    postgres.stop(how)
    site.release(name)
    signed_in = httpx.get(site.url + BOARD, cookies={"sessionid": "a" * 32}, trust_env=False)
    for page in (campaign.get(BOARD), campaign.get("/"), signed_in):
        assert page.status_code == 503
        assert "cannot reach its database" in page.text
    for reply in (campaign.post(), campaign.get(f"{PHASE}/boards/en-de")):
        assert reply.status_code == 503
        assert "try again shortly" in reply.json()["problems"][0]["message"]
    assert health(site)[:2] == (503, "down")
    postgres.start()

    # No connection from before the restart is left to fail a request.
    assert {campaign.get(BOARD).status_code for _ in range(20)} == {200}
    campaign.assert_scored_once(submission)
    assert campaign.entry(submission, "tries") == (1,)
    assert campaign.uploads_left() == left
    campaign.wait_for_board(campaign.upload())
    assert site.pids() == pids
