"""A job that can never finish fails after its tries, holds nobody up, and is reported."""

import pytest

from tests.live import wait_for
from tests.services.campaign import Campaign, FaultySite
from tests.services.faulty import PLANTED

RETRY_BUILD = """
from leaderboard.standings.boards import phase_jobs
from leaderboard.standings.models import PhaseJob
result = phase_jobs.retry(None, PhaseJob.objects.get(failed=True))
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory, set_up):
    folder = tmp_path_factory.mktemp("site")
    mail = f"filemail:///{folder}/mail"
    with FaultySite(folder, **set_up, EMAIL_URL=mail, MTBOARD_SCORING_SECONDS=4) as running:
        yield running


@pytest.fixture(scope="module")
def campaign(site):
    return Campaign(site)


def told(site, subject):
    messages = "".join(path.read_text() for path in site.folder.glob("mail/*")).split("-" * 79)
    return [each for each in messages if subject in each and "To: camp-organiser@" in each]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("raise", "ValueError"),
        ("die", "died"),
        ("slow", "out of time after 4 seconds"),
        ("slow-in-callback", "out of time after 4 seconds"),
        ("deaf", "out of time"),
    ],
)
def test_it_fails_after_two_tries_and_the_organiser_is_told(site, campaign, fault, reason):
    left, earlier = campaign.uploads_left(), len(told(site, "a scoring job failed"))

    hopeless = campaign.upload(fault)
    other = campaign.upload(team="bob")

    campaign.wait_until("failed", hopeless)
    campaign.assert_scored_once(other, "bob")
    assert len(site.starts(fault)) == 2
    assert reason in campaign.entry(hopeless, "error")[0]
    wait_for(lambda: len(told(site, "a scoring job failed")) == earlier + 1, "the notice")
    assert campaign.uploads_left() == left
    assert PLANTED not in site.log
    assert campaign.tokens["ann"] not in site.log


@pytest.mark.parametrize("fault", ["die-building", "slow-building"])
def test_a_hopeless_build_stops_too_and_its_retry_shows_every_upload(site, campaign, fault):
    campaign.wait_for_board(campaign.upload())
    earlier = len(told(site, "a board job failed"))
    (site.folder / "spoil-builds").write_text(fault)

    first = campaign.upload()
    wait_for(lambda: len(told(site, "a board job failed")) == earlier + 1, "the notice")
    second = campaign.upload(team="bob")

    campaign.assert_scored_once(second, "bob")
    assert len(site.starts(fault)) == 2
    (site.folder / "spoil-builds").unlink()
    site.python(RETRY_BUILD)
    campaign.wait_for_board(first)
    campaign.wait_for_board(second, "bob")
