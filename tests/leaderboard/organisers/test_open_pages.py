"""A page left open overwrites no change that it has not seen, and a reload repeats nothing."""

from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from leaderboard.bundles.exporting import export_zip
from leaderboard.campaigns import named_boards, services, test_sets
from leaderboard.campaigns.models import AuditEvent, Campaign, NamedBoard, Page, Phase, Task
from leaderboard.organisers.addresses import address_of
from leaderboard.submissions.services import disqualify
from leaderboard.teams import services as teams
from leaderboard.teams.models import Allowance, Team
from scoring import File
from tests.factories import make_participant, make_phase, make_user, synthetic_file, upload
from tests.leaderboard.organisers.acting import HOME, PHASE, TEST_SET, OpenForm, as_owner
from tests.leaderboard.organisers.admin import panel
from tests.participants import attached, signed_in

pytestmark = pytest.mark.django_db

DEADLINE = datetime(2098, 1, 1, tzinfo=UTC)
CHANGED = "has changed since you opened the page"

# A model, its form's page and button, what a co-organiser changes meanwhile, and the form's edit.
FORMS = [
    (Campaign, "settings/", "Save", {"description": "Theirs."}, {"name": "Mine"}),
    (Page, "", "Save", {"body": "Theirs."}, {"title": "Mine"}),
    (Task, "settings/", "Save", {"primary": "spearman", "seed": 7}, {"name": "Mine"}),
    (Phase, "settings/", "Save", {"closes": DEADLINE.replace(year=2099)}, {"name": "Mine"}),
    (NamedBoard, "", "Save", {"pairs": ["en-de"]}, {"name": "Mine"}),
    (Team, "", "Rename", {"pseudonym": "Theirs"}, {"name": "Mine"}),
    (Allowance, "", "Save", {"closes": DEADLINE.replace(year=2099)}, {"extra_uploads": 3}),
]


@pytest.fixture
def phase():
    phase = make_phase(closes=DEADLINE, total_limit=5)
    campaign = phase.task.campaign
    services.save_page(None, Page(campaign=campaign), slug="rules", title="Rules", body="Old.")
    named_boards.create_board(None, phase, slug="named", name="Named")
    make_participant(campaign, "ann")
    teams.set_allowance(None, Team.objects.get(), phase, extra_uploads=1, closes=None)
    return phase


def open_form(record, suffix, button, place):
    if place == "panel":
        return OpenForm(as_owner(), panel.page_of(record), "Save and continue")
    if isinstance(record, Allowance):
        return OpenForm(as_owner(), f"{PHASE}allowances/{record.team_id}/", button)
    return OpenForm(as_owner(), address_of(record) + suffix, button)


@pytest.mark.parametrize("place", ["page", "panel"])
def test_a_form_keeps_what_a_co_organiser_changed_meanwhile(phase, place):
    for model, suffix, button, theirs, mine in FORMS:
        form = open_form(model.objects.get(), suffix, button, place)
        model.objects.update(**theirs)
        form.send(**mine)
        assert model.objects.values(*theirs, *mine).get() == theirs | mine, model


@pytest.mark.parametrize("place", ["page", "panel"])
def test_two_changes_to_one_field_are_shown_before_either_is_lost(phase, place):
    form = open_form(phase, "settings/", "Save", place)
    services.update_phase(None, phase, closes=datetime.fromisoformat("2099-01-01T23:59-12:00"))
    told = form.send(closes="2098-06-01T12:00")
    assert "Someone else changed this to 2099-01-02 11:59 UTC" in told
    assert Phase.objects.get().closes_zone == "AoE"
    form.send()
    assert Phase.objects.values_list("closes__year", "closes_zone").get() == (2098, "UTC")


def test_a_preview_neither_loses_the_text_nor_hides_anothers_change(phase):
    form = OpenForm(as_owner(), HOME + "pages/rules/", "Preview")
    form.send(body="Mine.", preview="")
    Page.objects.update(title="Theirs")
    form.send()
    assert Page.objects.values_list("title", "body").get() == ("Theirs", "Mine.")


@pytest.mark.parametrize("page", ["", "teams/", "team", "panel's page", "panel's list"])
def test_a_team_that_another_has_approved_is_not_declined_unseen(phase, page):
    Team.objects.update(status=Team.Status.PENDING)
    team, client = Team.objects.get(), as_owner()
    pages = {"team": address_of(team), "panel's page": panel.page_of(team)}
    pages["panel's list"] = panel.list_of(Team)
    form = OpenForm(
        client, pages.get(page, HOME + page), "Decline ann" if page == "teams/" else "Decline"
    )
    teams.set_status(None, team, Team.Status.APPROVED)
    told = form.send(action="decline", _selected_action=team.pk)
    assert f"{CHANGED}: the team is approved" in told
    assert Team.objects.get().status == Team.Status.APPROVED


def test_a_publication_that_another_has_moved_is_not_cancelled_or_replaced_unseen(phase):
    services.publish_phase(None, phase, at=timezone.now() + timedelta(days=1))
    cancel = OpenForm(as_owner(), PHASE, "Cancel the publication")
    publish = OpenForm(as_owner(), PHASE + "publish/", "I understand")
    services.publish_phase(None, phase, at=DEADLINE)
    assert CHANGED in cancel.send() and CHANGED in publish.send(confirm="on")
    assert Phase.objects.get().publish_at == DEADLINE
    assert "The publication is cancelled." in cancel.send()


def test_gold_that_another_has_uploaded_is_not_set_aside_unseen(phase):
    test_set = phase.test_sets.get()
    test_sets.add_gold(None, test_set, synthetic_file(gold_seed=1), "Second.")
    form = OpenForm(as_owner(), TEST_SET, "Go back to version 1")
    test_sets.add_gold(None, test_set, synthetic_file(gold_seed=2), "Third.")
    assert CHANGED in form.send()
    assert phase.test_sets.get().gold.version == 3


def test_a_ruling_that_another_has_made_is_reported(phase):
    submission = upload(Team.objects.get().memberships.get().user, phase)
    form = OpenForm(as_owner(), address_of(submission), "Disqualify")
    disqualify(None, submission, "Theirs.")
    assert "disqualified already" in form.send(reason="Mine.")


@pytest.mark.parametrize("place", ["page", "panel"])
def test_reloading_a_reset_link_issues_no_second_one(phase, place):
    user, client = (
        Team.objects.get().memberships.get().user,
        signed_in(make_user("s", is_staff=True)),
    )
    address, fields = panel.list_of(type(user)), {"post": "yes", "action": "reset_link"}
    if place == "page":
        form = OpenForm(client, f"/organise/accounts/{user.pk}/", "Issue a reset link")
        address, fields = form.address, form.fields
    else:
        shown = panel.act(client, "reset_link", user, confirmed=False)
        fields |= {"_selected_action": user.pk, "nonce": shown.context["nonce"]}
    first, second = (client.post(address, fields, follow=True).content for _ in range(2))
    assert b"Pass this link on" in first and b"issued already" in second
    assert AuditEvent.objects.filter(action="reset_link_issued").count() == 1


def test_an_imports_report_is_shown_after_a_redirect(phase):
    client = as_owner()
    bundle = File("camp.zip", export_zip(None, phase.task.campaign).read())
    Campaign.objects.update(slug="old")
    reply = client.post("/organise/new/bundle/", {"bundle": attached(bundle)})
    assert reply.status_code == 302
    assert b"is imported" in client.get(reply["Location"]).content
