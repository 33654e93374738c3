"""Locks that every process of a site sees, and that end with the process that holds them."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum

from django.conf import settings
from django.db import connection


class Lock(Enum):
    """The values are PostgreSQL's advisory lock keys."""

    MIGRATION = int.from_bytes(b"mtboard")
    FILES = int.from_bytes(b"mtfiles")


class LockBusy(Exception):
    """Another process holds the lock."""


@contextmanager
def holding(lock: Lock, *, shared: bool = False, wait: bool = True) -> Iterator[None]:
    """Hold the lock. If it is taken, wait for it, or without `wait` raise LockBusy."""
    if connection.vendor == "postgresql":
        attempt, mode = "" if wait else "try_", "_shared" if shared else ""
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT pg_{attempt}advisory_lock{mode}(%s)", [lock.value])
            if cursor.fetchone()[0] is False:
                raise LockBusy
            try:
                yield
            finally:
                # A Django command closes its connection as it ends, which frees the lock.
                if not cursor.connection.closed:
                    cursor.execute(f"SELECT pg_advisory_unlock{mode}(%s)", [lock.value])
    else:
        # It needs no connection: two first connections that switch to WAL do not wait in turn.
        with (settings.DATA_DIR / f"{lock.name.lower()}.lock").open("w") as file:
            kind = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
            try:
                fcntl.flock(file, kind if wait else kind | fcntl.LOCK_NB)
            except BlockingIOError as error:
                raise LockBusy from error
            yield
