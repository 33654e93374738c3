"""Finding the parts of an upload that the team has sent before. They cost no upload."""

from collections.abc import Sequence
from functools import cache

import scoring
from leaderboard.campaigns.models import TestSet
from leaderboard.core.http.files import file_name
from leaderboard.core.storage import blobs
from leaderboard.submissions.eligibility import slot_of
from leaderboard.submissions.models import Entry, Status
from leaderboard.submissions.predictions import digest_values

# What a file says of its system, and a board shows. Correcting it makes a new entry.
_STATED = ("reference", "disk_bytes", "parameters", "ensemble")


class Repeats:
    """Compares one upload with earlier entries, which have been given their `values_digest`."""

    def __init__(
        self, files: Sequence[scoring.File], parts: dict[TestSet, scoring.Predictions]
    ) -> None:
        self._files = files
        self._digests = {each.pk: digest_values(part) for each, part in parts.items()}
        self._name_files = cache(
            lambda: {(file_name(file.name), blobs.hash_file(file)) for file in files}
        )

    def is_repeat(self, new: Entry, earlier: Entry) -> bool:
        """Whether `new` would add nothing. A withdrawn or failed entry may be sent again."""
        if earlier.withdrawn or earlier.status == Status.FAILED:
            return False
        if slot_of(earlier.submission) != slot_of(new.submission):
            return False
        if digest := vars(earlier)["values_digest"]:
            is_stated_alike = all(getattr(earlier, n) == getattr(new, n) for n in _STATED)
            return is_stated_alike and digest == self._digests[new.test_set_id]
        # Its arrays are not stored yet, so only the same files can be recognised.
        if earlier.submission.files_digest != new.submission.files_digest:
            return False
        # Names say which file is for which pair, so putting two swapped names right is no repeat.
        named = {(stored.name, stored.sha256) for stored in earlier.submission.files.all()}
        return len(self._files) == 1 or named == self._name_files()
