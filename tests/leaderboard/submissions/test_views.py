import re
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from leaderboard.campaigns.models import Phase
from leaderboard.submissions import services
from leaderboard.submissions.models import Entry, Submission
from leaderboard.submissions.uploads import receiving
from scoring import File
from tests.factories import (
    SEGMENTS,
    make_campaign,
    make_participant,
    make_phase,
    make_user,
    synthetic_file,
    synthetic_values,
    text_file,
    upload,
)
from tests.participants import (
    HOSTILE,
    HOSTILE_ESCAPED,
    attached,
    make_teammate,
    queries_of,
    signed_in,
)

pytestmark = pytest.mark.django_db

UPLOAD = "/camp/sentence/test/upload/"
HISTORY = "/camp/submissions/"
RANKED = ">ranked</span>"
PEARSON = np.corrcoef(synthetic_values("sentence"), synthetic_values("sentence", 0.5))[0, 1]


@pytest.fixture
def campaign():
    return make_campaign()


@pytest.fixture
def ada(campaign):
    return make_participant(campaign, "ada")


def post(user, file=None, **fields):
    file = attached(file or synthetic_file(noise=0.5))
    return signed_in(user).post(UPLOAD, {"file": file, **fields}, follow=True)


def mark(user, submission, mark, **fields):
    return signed_in(user).post(f"{submission.get_absolute_url()}mark/", {"mark": mark, **fields})


def test_the_upload_page_tells_everyone_what_to_do_next(campaign, ada):
    make_phase(campaign, daily_limit=2, total_limit=5)
    expected = {None: "Create an account", make_user("bob"): "Create a team", ada: "2 today, 5 in"}
    for user, text in expected.items():
        page = signed_in(user).get(UPLOAD).text
        assert text in page
        assert "Expected format" in page
        assert ("<button>Upload</button>" in page) is (user == ada)
    assert post(None).request["PATH_INFO"] == "/accounts/login/"


@pytest.mark.parametrize("kind", ["sentence", "ced", "word", "metrics"])
def test_the_sample_file_passes_the_check_which_stores_nothing(campaign, kind):
    make_phase(campaign, kind, pairs=("en-de", "en-zh"))
    client = signed_in(make_user("teamless"))
    sample = File("sample.txt", client.get(f"/camp/{kind}/test/en-zh/sample/").getvalue())
    reply = client.post(f"/camp/{kind}/test/upload/", {"file": attached(sample), "check": "1"})
    assert "The check passed for en-zh." in reply.text
    assert not Submission.objects.exists()


def test_a_wrong_file_is_refused_by_line_and_what_was_typed_is_kept(campaign, ada):
    make_phase(campaign)
    lines = [*range(6), "<b>x</b>", *range(SEGMENTS - 7)]
    reply = post(ada, text_file(lines, "<i>.txt"), system=HOSTILE)
    assert reply.status_code == 422
    assert "line 7" in reply.text
    assert HOSTILE_ESCAPED in reply.text
    assert not re.search("<b>x|<i>|<script>alert", reply.text)
    assert not Submission.objects.exists()


def test_each_refusal_has_its_status(campaign, ada, settings):
    make_phase(campaign, total_limit=1)
    assert signed_in(ada).post(UPLOAD).status_code == 422
    assert post(make_user("teamless")).status_code == 403
    assert "was accepted" in post(ada).text
    assert "already sent this" in post(ada).text
    assert post(ada, synthetic_file(noise=1)).status_code == 429
    Phase.objects.update(closes=timezone.now())
    assert post(ada, synthetic_file(noise=1)).status_code == 403
    settings.MAX_UPLOAD_BYTES = 100
    assert post(ada).status_code == 413
    assert Submission.objects.count() == 1


def test_the_chosen_pair_and_the_system_are_stored_and_stay_text(campaign, ada):
    make_phase(campaign, pairs=("en-de", "en-zh"))
    page = post(ada, pair="en-zh", system=HOSTILE, description=f"</textarea>{HOSTILE}").text
    assert Entry.objects.get().test_set.pair == "en-zh"
    services.disqualify(None, Submission.objects.get(), f"Late {HOSTILE}")
    reason = signed_in(ada).get(Submission.objects.get().get_absolute_url()).text
    assert f"Late {HOSTILE_ESCAPED}" in reason
    for text in (page, reason, signed_in(ada).get(HISTORY).text):
        assert HOSTILE_ESCAPED in text
        assert "<script>alert" not in text


@pytest.mark.parametrize("results", ["public", "own", "hidden"])
def test_who_sees_and_changes_a_submission(campaign, ada, work, results):
    submission = upload(ada, make_phase(campaign, results=results))
    work()
    path = submission.get_absolute_url()
    file = f"{path}files/{submission.files.get().pk}/"
    shown = {"public": [f"{PEARSON:.4f}"], "own": [f"{PEARSON:.3f}"], "hidden": []}[results]
    for member in (ada, make_teammate(ada, campaign)):
        client = signed_in(member)
        for page in (client.get(path).text, client.get(HISTORY).text):
            assert re.findall(r"(\d\.\d+)</td>", page) == shown
            assert results == "public" or "Spearman" not in page
        assert client.get(file).getvalue() == synthetic_file(noise=0.5).data
        assert mark(member, submission, "primary").status_code == 302
    assert f"{PEARSON:.4f}" in signed_in(campaign.organisers.get()).get(path).text

    elsewhere = make_campaign("other").organisers.get()
    for outsider in (None, make_participant(campaign, "rival"), elsewhere):
        client = signed_in(outsider)
        replies = [
            client.get(path),
            client.get(file),
            client.post(f"{path}describe/", {"system": "mine"}),
            mark(outsider, submission, "withdraw"),
        ]
        assert [reply.status_code for reply in replies] == [404 if outsider else 302] * 2 + [
            404
        ] * 2
        assert path not in client.get(HISTORY).text


def test_a_file_is_not_reached_through_ones_own_submission(campaign, ada):
    phase = make_phase(campaign)
    theirs = upload(make_participant(campaign, "rival"), phase).files.get()
    path = f"{upload(ada, phase, seed=1).get_absolute_url()}files/{theirs.pk}/"
    assert signed_in(ada).get(path).status_code == 404


@pytest.mark.parametrize("on_history", [False, True])
def test_a_page_polls_only_while_a_worker_is_due(campaign, ada, work, on_history):
    submission = upload(ada, make_phase(campaign))
    client, path = signed_in(ada), HISTORY if on_history else submission.get_absolute_url()
    poll = path + re.search(r'hx-get="[^?]*(\?poll=\w+)"', client.get(path).text)[1]
    assert client.get(poll, headers={"HX-Request": "true"}).status_code == 204
    work()
    page = client.get(poll, headers={"HX-Request": "true"}).text
    assert ">scored<" in page
    assert "hx-get" not in page

    Entry.objects.update(status="waiting")
    page = client.get(path).text
    assert "waiting for gold" in page
    assert "hx-get" not in page


def test_marks_move_the_ranked_entry_until_the_phase_closes(campaign, ada):
    phase = make_phase(campaign)
    old, new = upload(ada, phase, seed=1), upload(ada, phase, seed=2)

    def ranked():
        page = signed_in(ada).get(f"{HISTORY}?ranked=1").text
        return [each for each in (old, new) if each.get_absolute_url() in page]

    assert ranked() == [new]
    for submission, action, expected in [
        (old, "primary", old),
        (old, "unmark", new),
        (new, "withdraw", old),
        (new, "put-back", new),
    ]:
        mark(ada, submission, action, pair="en-de")
        assert ranked() == [expected]
    Phase.objects.update(closes=timezone.now() - timedelta(seconds=1))
    assert mark(ada, old, "primary").status_code == 403
    assert RANKED in signed_in(ada).get(new.get_absolute_url()).text
    assert RANKED not in signed_in(ada).get(old.get_absolute_url()).text


def test_marking_all_pairs_leaves_a_withdrawn_one_out(campaign, ada):
    phase = make_phase(campaign, pairs=("en-de", "en-zh"))
    files = [synthetic_file(noise=1, name=f"{pair}.txt") for pair in ("en-de", "en-zh")]
    submission = receiving.submit(ada, phase, files).submission
    mark(ada, submission, "withdraw", pair="en-de")
    mark(ada, submission, "primary")
    assert [entry.is_primary for entry in submission.entries.all()] == [False, True]


def test_a_misfit_is_flagged_without_the_workers_words(campaign, ada):
    submission = upload(ada, make_phase(campaign, results="own"))
    Entry.objects.update(status="failed", misfit=True, error="gold is 0.4242")
    page = signed_in(ada).get(submission.get_absolute_url()).text
    assert "no longer fits" in page
    assert "0.4242" not in page
    assert RANKED not in page


def test_a_system_is_described_after_the_deadline(campaign, ada):
    submission = upload(ada, make_phase(campaign), system="big")
    Phase.objects.update(closes=timezone.now())
    path = f"{submission.get_absolute_url()}describe/"
    assert signed_in(ada).post(path, {"system": "small"}).status_code == 403
    signed_in(ada).post(path, {"system": "big", "description": "Ours."})
    assert Submission.objects.get().description == "Ours."


def test_the_history_is_paged_in_a_fixed_number_of_queries(campaign, ada, monkeypatch):
    monkeypatch.setattr("leaderboard.submissions.views.submissions.SUBMISSIONS_A_PAGE", 3)
    phase, client = make_phase(campaign), signed_in(ada)
    oldest = upload(ada, phase).get_absolute_url()
    before = queries_of(client, HISTORY)
    for seed in (1, 2, 3):
        upload(ada, phase, seed=seed)
    assert queries_of(client, HISTORY) == before
    assert oldest not in client.get(HISTORY).text
    assert oldest in client.get(f"{HISTORY}?page=2").text
