"""PostgreSQL sorts the keys of stored JSON by their length. No page may show that."""

import re

import pytest
from django.apps import apps
from django.db.models import JSONField

from leaderboard.campaigns.models import AuditEvent
from leaderboard.standings.views import boards, overviews
from tests.factories import make_participant, make_phase, upload
from tests.leaderboard.organisers.acting import HOME, as_owner
from tests.leaderboard.organisers.admin import panel
from tests.participants import with_token

CSRF_TOKEN = re.compile(rb"\b\w{64}\b")


def reverse_keys(value):
    if isinstance(value, dict):
        return {key: reverse_keys(value[key]) for key in reversed(value)}
    return list(map(reverse_keys, value)) if isinstance(value, list) else value


def reverse_stored_keys():
    for model in apps.get_models():
        for name in (field.name for field in model._meta.fields if isinstance(field, JSONField)):
            for pk, value in model._base_manager.values_list("pk", name):
                model._base_manager.filter(pk=pk).update(**{name: reverse_keys(value)})


@pytest.mark.parametrize(
    ("kind", "task"),
    [("sentence", {}), ("metrics", {"mqm_weights": {"Source issue": 0.5, "critical": 10}})],
)
def test_pages_and_figures_do_not_follow_the_order_of_stored_keys(work, kind, task):
    phase = make_phase(kind=kind, pairs=["ro-en", "en-de"], task=task, daily_limit=2)
    users = [make_participant(phase.task.campaign, name) for name in ("ann", "bob")]
    for seed, user in enumerate(users, 1):
        for pair in ("ro-en", "en-de"):
            submission = upload(user, phase, seed=seed, pair=pair)
    work()
    organiser, home = as_owner(), phase.get_absolute_url()
    addresses = [
        *(f"{HOME}{page}" for page in ("log/", f"tasks/{kind}/", f"tasks/{kind}/settings/")),
        *(f"{HOME}submissions/{submission.pk}/", f"/submissions/{submission.pk}/", home),
        *(f"{home}{board}/{page}" for board in ("en-de", "overall") for page in ("", "board.csv")),
        *(panel.list_of(AuditEvent), panel.page_of(submission.entries.get())),
    ]

    def read_all():
        replies = {address: organiser.get(address) for address in addresses}
        assert [address for address, reply in replies.items() if reply.status_code != 200] == []
        [entry] = with_token(user).get(f"/api/v1/submissions/{submission.pk}").json()["entries"]
        pages = {key: CSRF_TOKEN.sub(b"", reply.getvalue()) for key, reply in replies.items()}
        return list(entry["scores"]), pages

    before = read_all()
    reverse_stored_keys()
    boards._public_content.cache_clear()
    overviews._public_table.cache_clear()

    assert read_all() == before
    assert before[0][0] == phase.task.primary
