"""Marking several of a submission's entries at once, from a page that may be out of date."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from django.db import transaction

from leaderboard.campaigns.audit import Actor
from leaderboard.core.errors import Refusal
from leaderboard.core.records import digest
from leaderboard.submissions import services
from leaderboard.submissions.eligibility import LATEST_FIRST, can_rank, select_ranked
from leaderboard.submissions.models import Entry, Submission


class Outdated(Refusal):
    status = 409


@dataclass(frozen=True)
class Mark:
    """A service, and the value that it gives to a field of an entry."""

    service: Callable[[Actor, Entry, bool], None]
    field: str
    value: bool


MARKS = {
    "primary": Mark(services.set_primary, "is_primary", True),
    "unmark": Mark(services.set_primary, "is_primary", False),
    "withdraw": Mark(services.set_withdrawn, "withdrawn", True),
    "put-back": Mark(services.set_withdrawn, "withdrawn", False),
}


def digest_choices(submission: Submission) -> dict[int, str]:
    """By entry id, a digest of what a mark could overrule: other marks, and a later upload."""
    found = {}
    for entry, rivals in _list_rivals(submission).items():
        primaries = [str(each.submission_id) for each in rivals if each.is_primary]
        latest = str(rivals[0].submission_id)
        found[entry.pk] = digest(entry.test_set.pair, entry.withdrawn, primaries, latest)[:10]
    return found


@transaction.atomic
def apply_mark(
    actor: Actor,
    submission: Submission,
    name: str,
    entries: Iterable[Entry],
    *,
    seen: Collection[str] = (),
    system: str = "",
) -> None:
    """Give the entries one of `MARKS`, and the system a new name if one is given.

    `seen` holds the `digest_choices` that the sender's page had. Raises `Outdated` if one of the
    entries to be changed has another by now.
    """
    mark = MARKS[name]
    services.lock_entries(submission.team, submission.phase)
    current = submission.entries.filter(pk__in=[each.pk for each in entries])
    to_change = list(current.exclude(**{mark.field: mark.value}).select_related("test_set"))
    if seen:
        now = digest_choices(submission)
        if pairs := [each.test_set.pair for each in to_change if now[each.pk] not in seen]:
            raise Outdated(
                f"Your team's entries for {', '.join(pairs)} changed while the page was open, so "
                "nothing was done. Look at them as they are now, and then choose again."
            )
    if system:
        services.describe(actor, submission, system=system)
    for entry in to_change:
        mark.service(actor, entry, mark.value)


def find_successors(submission: Submission) -> dict[Entry, Submission | None]:
    """For each of its ranked entries, what would be ranked in its place if it were withdrawn."""
    choose = partial(select_ranked, task=submission.phase.task)
    found = {}
    for entry, rivals in _list_rivals(submission).items():
        if entry in (before := choose(rivals)):
            after = choose([each for each in rivals if each != entry])
            found[entry] = next((each.submission for each in after if each not in before), None)
    return found


def choose_markable(entries: Sequence[Entry]) -> Sequence[Entry]:
    """Those that "Mark all primary" is for. With none, all, so that the service says why."""
    return list(filter(can_rank, entries)) or entries


def _list_rivals(submission: Submission) -> dict[Entry, list[Entry]]:
    """For each of its entries, all of the team's for that test set, the latest first."""
    stored = submission.team.entries.filter(submission__phase=submission.phase)
    entries = list(stored.select_related("submission", "test_set").order_by(*LATEST_FIRST))
    return {
        entry: [each for each in entries if each.test_set_id == entry.test_set_id]
        for entry in reversed(entries)
        if entry.submission_id == submission.pk
    }
