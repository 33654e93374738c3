"""Actions on submissions and their entries."""

from functools import partial

from django.db import transaction

from leaderboard.accounts.models import User
from leaderboard.organisers.actions.action import Action
from leaderboard.organisers.forms.people import ReasonForm
from leaderboard.submissions import services
from leaderboard.submissions.models import Status, Submission

RETRY_ENTRY = Action(
    "retry",
    "Retry",
    services.retry,
    # One that no longer fits its test set would only fail again.
    applies=lambda entry: entry.status == Status.FAILED and not entry.misfit,
    otherwise="Only a failed entry can be tried again, and only if its file fits the test set. "
    "One that does not fit needs a new upload, or a corrected manifest.",
)


@transaction.atomic
def _retry_entries(actor: User, submission: Submission) -> None:
    for entry in filter(RETRY_ENTRY.applies, submission.entries.all()):
        RETRY_ENTRY.run(actor, entry)


RETRY_SUBMISSION = Action(
    "retry",
    "Retry",
    _retry_entries,
    applies=lambda submission: any(map(RETRY_ENTRY.applies, submission.entries.all())),
    otherwise=RETRY_ENTRY.otherwise,
)
DISQUALIFY = Action(
    "disqualify",
    "Disqualify",
    services.disqualify,
    "It leaves the boards, and the team's latest other submission is ranked in its place. "
    "You can restore it.",
    ReasonForm,
    applies=lambda submission: not submission.disqualified,
    otherwise="The submission is disqualified already. You can restore it.",
)
RESTORE = Action(
    "restore",
    "Restore",
    services.restore,
    form=ReasonForm,
    applies=lambda submission: submission.disqualified,
    otherwise="The submission is not disqualified, so there is nothing to restore.",
)
MARK_PRIMARY = Action(
    "mark_primary",
    "Mark as primary",
    services.set_primary,
    applies=lambda entry: not entry.is_primary,
    otherwise="The entry is primary already.",
)
UNMARK_PRIMARY = Action(
    "unmark_primary",
    "Unmark as primary",
    partial(services.set_primary, is_primary=False),
    applies=lambda entry: entry.is_primary,
    otherwise="The entry is not marked as primary.",
)
WITHDRAW = Action(
    "withdraw",
    "Withdraw",
    services.set_withdrawn,
    "It leaves the boards, and its team's latest other entry is ranked in its place. Putting it "
    "back restores its primary mark.",
    applies=lambda entry: not entry.withdrawn,
    otherwise="The entry is withdrawn already. You can put it back.",
)
PUT_BACK = Action(
    "put_back",
    "Put back",
    partial(services.set_withdrawn, withdrawn=False),
    applies=lambda entry: entry.withdrawn,
    otherwise="The entry is not withdrawn.",
)
