"""E-mail about scoring. It holds what its reader would see on the submission's page."""

from django.conf import settings

from leaderboard.accounts.notices import notify
from leaderboard.campaigns.notices import tell_organisers
from leaderboard.submissions.findings import misfit_entries
from leaderboard.submissions.models import Entry, Status, Submission
from leaderboard.submissions.selectors import (
    NOW_READ_DIFFERENTLY,
    NOW_REFUSED,
    EntryView,
    Segments,
    entry_views,
    with_details,
)
from leaderboard.submissions.visibility import sight
from leaderboard.teams.selectors import members_of


def tell_team(entry: Entry, status: str) -> None:
    """Send one notice when a submission's last entry is done, and another if re-scoring fails."""
    if not settings.MAIL_ENABLED:
        return
    row = Submission.objects.filter(pk=entry.submission_id)
    finished = row.filter(notice_due=True).exclude(
        entries__status__in=[Status.WAITING, Status.QUEUED, Status.RUNNING]
    )
    is_first = finished.exists() and row.filter(notice_due=True).update(notice_due=False)
    if not is_first and not (entry.rescoring and status == Status.FAILED):
        return
    submission = with_details(row).get()
    phase = submission.phase
    has_misfit = any(each.misfit for each in submission.entries.all())
    subject = "an upload no longer fits" if has_misfit else f"submission {submission.status}"
    for member in members_of(submission.team):
        views = entry_views(submission, sight(member, phase, own_team=True))
        notify(
            [member.email],
            f"{phase.task.campaign.name}: {subject}",
            "\n".join(
                [f"{phase.task.name}, {phase.name}", ""]
                + [_line(view, phase.task.primary) for view in views]
            ),
            submission.get_absolute_url(),
        )


def tell_organisers_of_failure(entry: Entry) -> None:
    tell_organisers(
        entry.team.campaign,
        "a scoring job failed",
        f"An entry for {entry.test_set} failed on every try. You can read why and retry it.",
    )


def tell_organisers_of_misfits(last: Entry) -> None:
    """Once the `last` of a test set's entries has been read again, name the teams that lost one."""
    misfits = misfit_entries(last.test_set.entries.all())
    if teams := sorted({each.team.name for each in misfits}):
        tell_organisers(
            last.team.campaign,
            "uploads no longer fit a test set",
            f"{last.test_set} has changed, and no longer fits what these teams uploaded: "
            f"{', '.join(teams)}. They have been told, and those uploads no longer count towards "
            "their limits. Give them more time if they need it, or undo the change.",
        )


def tell_of_correction(entry: Entry) -> None:
    """Tell the team and the organisers that an entry's stored figures were wrong."""
    campaign = entry.team.campaign
    what = NOW_REFUSED if entry.misfit else NOW_READ_DIFFERENTLY
    notify(
        [member.email for member in members_of(entry.team)],
        f"{campaign.name}: an entry was corrected",
        f"{entry.test_set.pair}: {what}",
        entry.submission.get_absolute_url(),
    )
    tell_organisers(campaign, "an entry was corrected", f"{entry.team}, {entry.test_set}: {what}")


def _line(view: EntryView, primary: str) -> str:
    if view.scores and primary in view.scores:
        share = " on the public share" if view.scored_on == Segments.PUBLIC else ""
        return f"{view.pair}: {primary} {view.scores[primary]:.{view.decimals}f}{share}"
    return f"{view.pair}: {view.error or view.status}"
