"""Keeping a button on a page that was left open from undoing a change that it has not seen.

A page sends a stamp of the state that it showed. Forms that edit values use `MergingForm` instead.
"""

from collections.abc import Iterable

from django.db.models import Model

from leaderboard.campaigns.models import Gold, InputFile, Phase, TestSet
from leaderboard.core.errors import Refusal
from leaderboard.core.records import digest
from leaderboard.core.times import format_time
from leaderboard.submissions.models import Entry, Submission
from leaderboard.teams.models import Allowance, Team

STAMP = "stamp"
_DIGEST_LENGTH = 10


def stamp_of(record: Model | None) -> str:
    """The record's key and a digest of what its buttons change. Empty if there is no such state."""
    if record is None or (state := _state_of(record)) is None:
        return ""
    return _key_of(record) + digest(*map(str, state))[:_DIGEST_LENGTH]


def refuse_unseen_change(stamps: Iterable[str], record: Model) -> None:
    """Raise `Refusal` if one of the stamps is of this record, and is out of date."""
    state = _state_of(record)
    own = {stamp for stamp in stamps if stamp.startswith(_key_of(record))}
    if state is not None and own - {stamp_of(record)}:
        raise Refusal(
            f"Nothing was done, because this has changed since you opened the page: {state[0]}. "
            "Look at it as it is now, and repeat that if you still mean it."
        )


def _key_of(record: Model) -> str:
    return f"{record._meta.model_name}:{record.pk}:"


def _state_of(record: Model) -> tuple[object, ...] | None:
    """The state in words, and any further values that those do not give."""
    match record:
        case Team():
            return (f"the team is {record.get_status_display().lower()}",)
        case Phase():
            when = record.publish_at and format_time(record.publish_at, seconds=True)
            publication = f"the publication is set for {when}" if when else "no publication is set"
            gold = "released" if record.release_gold else "withheld"
            return (f"{publication}, and the gold is {gold}",)
        case TestSet():
            files = record.gold_id, record.own_manifest, record.documents
            return "the test set has another name, gold, manifest or documents", record.pair, *files
        case Gold():
            return "another gold version is the current one", record.test_set.gold_id
        case InputFile():
            return "the file has been replaced", record.sha256
        case Allowance():
            return "the allowance is another", record.extra_uploads, record.closes
        case Submission():
            return (f"the submission is {'disqualified' if record.disqualified else 'restored'}",)
        case Entry():
            mark = "primary" if record.is_primary else "unmarked"
            return (f"the entry is {'withdrawn' if record.withdrawn else mark}",)
    return None
