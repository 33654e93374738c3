"""Storing an accepted upload: first its files and arrays, then the rows that name them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from django.db import transaction

import scoring
from leaderboard.campaigns.loading import target_of
from leaderboard.campaigns.models import TestSet
from leaderboard.campaigns.revisions import raise_revision
from leaderboard.core.http.files import file_name
from leaderboard.core.records import digest, save_valid
from leaderboard.core.storage import blobs
from leaderboard.core.text import one_line
from leaderboard.submissions.choice import is_system_only
from leaderboard.submissions.eligibility import slot_of
from leaderboard.submissions.jobs import start_scoring, state_of
from leaderboard.submissions.models import (
    Entry,
    ParsedPredictions,
    Status,
    Submission,
    SubmissionFile,
)
from leaderboard.submissions.predictions import store_arrays
from leaderboard.submissions.uploads.checks import Checked


@dataclass(frozen=True)
class StoredUpload:
    """The unsaved rows for files and arrays that are already in storage."""

    files: list[SubmissionFile]
    arrays: Mapping[TestSet, ParsedPredictions]


def files_digest(sha256s: Iterable[str]) -> str:
    """Names a submission's files, given the SHA-256 of each, whatever their names and order."""
    return digest(sorted(sha256s))


def store_upload(files: Sequence[scoring.File], checked: Checked) -> StoredUpload:
    """Write the files and their arrays. This is slow, so do it before taking any lock."""
    return StoredUpload(
        [
            SubmissionFile(name=file_name(file.name), sha256=blobs.store_file(file), size=file.size)
            for file in files
        ],
        {each: store_arrays(part, target_of(each)) for each, part in checked.parts.items()},
    )


@transaction.atomic
def save_submission(draft: Submission, stored: StoredUpload, checked: Checked) -> Submission:
    """Save a submission and queue its entries. The caller has checked dates and limits."""
    draft.warnings = [one_line(warning) for warning in checked.warnings]
    submission = save_valid(draft)
    for file in stored.files:
        file.submission = submission
    SubmissionFile.objects.bulk_create(stored.files)
    for test_set, predictions in checked.parts.items():
        entry = build_entry(submission, test_set, predictions, has_gold=bool(test_set.scoring_key))
        vars(entry).update(state_of(test_set))
        entry.save()
        stored.arrays[test_set].entry = entry
    ParsedPredictions.objects.bulk_create(stored.arrays[test_set] for test_set in checked.parts)
    # Or the mark would keep the misfit in the place of what replaces it.
    submission.team.entries.filter(
        test_set__in=list(checked.parts), slot=slot_of(submission), is_primary=True, misfit=True
    ).update(is_primary=False)
    if waiting := [each.pk for each in checked.parts if not each.scoring_key]:
        # No job will announce these, and a mean over pairs ranks only who has entered them all.
        raise_revision(submission.phase_id, waiting)
    start_scoring(submission.entries.all())
    return submission


def build_entry(
    submission: Submission,
    test_set: TestSet,
    predictions: scoring.Predictions | None,
    *,
    has_gold: bool,
) -> Entry:
    """An unsaved entry, with what its file says about itself. A misfit has no `predictions`."""
    predictions = predictions or scoring.Predictions(None)
    size = predictions.size or scoring.ModelSize()
    return Entry(
        submission=submission,
        test_set=test_set,
        team=submission.team,
        status=Status.QUEUED if has_gold else Status.WAITING,
        scoring_key=test_set.scoring_key,
        system_only=is_system_only(predictions),
        method=one_line(predictions.method)[:200],
        reference=one_line(predictions.reference)[:200],
        disk_bytes=size.disk_bytes,
        parameters=size.parameters,
        ensemble=size.ensemble,
    )
