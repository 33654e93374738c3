"""Deleting the stored files that no row refers to.

A file is stored before the row that refers to it, so one without a row may be about to get one.
It is therefore only marked at first, and deleted once its mark is UNUSED_FILE_HOURS old. Storing
the same content again removes the mark.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from leaderboard.campaigns import parsed_files
from leaderboard.core.models import UnusedFile
from leaderboard.core.storage import blobs
from leaderboard.core.storage.disk import DurableStorage
from leaderboard.operations.file_references import referenced_files
from leaderboard.operations.locks import Lock, LockBusy, holding

logger = logging.getLogger(__name__)


def delete_unused_files() -> None:
    """Mark unused files, and delete those marked long enough ago. Does nothing during a backup."""
    if not settings.UNUSED_FILE_HOURS:
        return
    cutoff = timezone.now() - timedelta(hours=settings.UNUSED_FILE_HOURS)
    with suppress(LockBusy), holding(Lock.FILES, wait=False):
        _update_marks()
        due = UnusedFile.objects.filter(marked_at__lt=cutoff).values_list("pk", flat=True)
        if deleted := sum(_delete_file(sha256, cutoff) for sha256 in list(due)):
            logger.info("Deleted %s unused files", deleted)
        if isinstance(default_storage, DurableStorage):
            default_storage.delete_drafts(older_than=cutoff)


@contextmanager
def marking_released_files() -> Iterator[None]:
    """Mark the files that the rows deleted within were the last to refer to.

    The sweep finds them by itself, unless they were the last files of the whole site.
    """
    before = referenced_files()
    yield
    parsed_files.delete_orphans(referenced_files())
    marks = [UnusedFile(pk=each) for each in before - referenced_files()]
    UnusedFile.objects.bulk_create(marks, 500, ignore_conflicts=True)


def _update_marks() -> None:
    parsed_files.delete_orphans(referenced_files())
    stored, referenced = set(blobs.stored()), referenced_files()
    marked = set(UnusedFile.objects.values_list("pk", flat=True))
    # A database without any reference is more likely a wrong DATABASE_URL than these files' own.
    unused = stored - referenced if referenced else stored & marked
    for sha256 in marked - unused:
        UnusedFile.objects.filter(pk=sha256).delete()
    UnusedFile.objects.bulk_create([UnusedFile(pk=each) for each in unused - marked], 500)


@transaction.atomic
def _delete_file(sha256: str, cutoff: datetime) -> bool:
    """Races `blobs.store` for the mark, whose lock lasts until the file is gone.

    If that removes the mark first, the file stays. If this does, that waits and stores it anew.
    """
    is_still_marked, _ = UnusedFile.objects.filter(pk=sha256, marked_at__lt=cutoff).delete()
    if is_still_marked:
        default_storage.delete(blobs.path_of(sha256))
    return bool(is_still_marked)
