from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from leaderboard.operations import health
from leaderboard.operations.models import Heartbeat
from tests.factories import make_campaign, make_participant, make_phase, upload
from tests.participants import signed_in

pytestmark = pytest.mark.django_db


def beat_all():
    for role in ("scoring", "significance", "sweep"):
        health.beat(role)


def test_a_site_whose_parts_all_beat_is_ok(client):
    beat_all()

    report = client.get("/healthz").json()

    assert (report["status"], report["database"], report["broker"]) == ("ok", "ok", "ok")
    assert set(report["workers"]) == {"scoring", "significance", "sweep"}
    assert all(each["alive"] and each["last_seen"] for each in report["workers"].values())


def test_a_silent_worker_degrades_the_site_which_still_answers_200(client):
    beat_all()
    Heartbeat.objects.filter(role="scoring").update(seen_at=timezone.now() - timedelta(minutes=2))

    reply = client.get("/healthz")

    assert (reply.status_code, reply.json()["status"]) == (200, "degraded")
    assert not reply.json()["workers"]["scoring"]["alive"]
    assert call_command("health", "sweep") == "sweep: alive"
    with pytest.raises(CommandError, match="scoring: last seen 2"):
        call_command("health", "scoring")


def test_a_database_without_its_tables_is_given_as_the_cause():
    with connection.cursor() as cursor:
        cursor.execute(f"DROP TABLE {Heartbeat._meta.db_table}")

    with pytest.raises(CommandError, match="database is down or not yet migrated"):
        call_command("health", "scoring")


def test_an_organiser_sees_the_length_and_age_of_their_own_queue(work):
    phase, other = make_phase(), make_phase(make_campaign("other"))
    campaign = phase.task.campaign
    ann = make_participant(campaign, "ann")
    first = upload(ann, phase, seed=1).entries.get()
    upload(ann, phase, seed=2)
    upload(make_participant(other.task.campaign, "bob"), other)

    queue = signed_in(campaign.organisers.get()).get("/organise/camp/").context["queue"]

    assert (queue.length, queue.oldest) == (2, first.queued_at)
    work()
    assert health.queue_of(campaign) == health.Queue(0, None, None)
