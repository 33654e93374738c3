"""A small synthetic campaign on a real site, seen through the API and the database."""

import itertools
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

import numpy as np

from tests.factories import synthetic_file, synthetic_values
from tests.live import ROOT, sql, wait_for
from tests.quick_site import QuickSite

PHASE = "/api/v1/campaigns/camp/tasks/sentence/phases/test"
# Short, so that a fault is over in seconds.
IMPATIENT = {
    "MTBOARD_JOB_LEASE_SECONDS": 2,
    "MTBOARD_JOB_RESEND_SECONDS": 1,
    "MTBOARD_SWEEP_SECONDS": 0.3,
    "MTBOARD_JOB_MAX_TRIES": 2,
}
SET_UP = """
from leaderboard.accounts.tokens import create_token
phase = make_phase(total_limit=100)
users = [make_participant(phase.task.campaign, name) for name in ("ann", "bob")]
result = {user.username: create_token(user, "tests") for user in users}
"""
_seeds = itertools.count(1)


@contextmanager
def running_together(commands):
    """Start and stop sites at the same time. `commands` maps each to its command, or to None."""
    with ThreadPoolExecutor(len(commands)) as pool:
        starts = [pool.submit(site.start, command) for site, command in commands.items()]
        try:
            for start in starts:
                start.result()
            yield
        finally:
            wait(starts)
            list(pool.map(QuickSite.stop, commands))


class FaultySite(QuickSite):
    """Runs tests/services/faulty.py."""

    def __init__(self, folder, *arguments, **environment):
        super().__init__(folder, *arguments, **{**IMPATIENT, "PYTHONPATH": ROOT, **environment})
        self.launcher = (sys.executable, "-m", "tests.services.faulty")

    def starts(self, name):
        """The pid of each process that has started the job of that name."""
        path = self.folder / f"{name}.started"
        return [int(pid) for pid in path.read_text().split()] if path.exists() else []

    def wait_for_start(self, name, count=1):
        wait_for(lambda: len(self.starts(name)) >= count, f"start {count} of {name}")
        return self.starts(name)[count - 1]

    def wait_for_end(self, name, count=1):
        path = self.folder / f"{name}.ended"
        wait_for(lambda: path.exists() and len(path.read_text().split()) >= count, f"{name} to end")

    def release(self, name):
        (self.folder / f"{name}.go").touch()


class Campaign:
    """Two teams, ann and bob, in a public phase at /camp/sentence/test/."""

    def __init__(self, site, tokens=None):
        self.site = site
        self.tokens = tokens or site.python(SET_UP)
        self.pearson = {}

    def get(self, path, team="ann"):
        with self.site.client(self.tokens[team]) as client:
            return client.get(path)

    def post(self, description="", team="ann", padding=0):
        """A file that was never sent before. Returns the reply."""
        seed = next(_seeds)
        data = synthetic_file("sentence", 0.5, seed).data + b"\n" * padding
        with self.site.client(self.tokens[team]) as client:
            reply = client.post(
                f"{PHASE}/submissions",
                files={"file": ("predictions.txt", data)},
                data={"description": description},
            )
        if reply.status_code == 201:
            values = [synthetic_values("sentence"), synthetic_values("sentence", 0.5, seed)]
            self.pearson[reply.json()["id"]] = np.corrcoef(values)[0, 1]
        return reply

    def upload(self, description="", team="ann"):
        reply = self.post(description, team)
        assert reply.status_code == 201, reply.text
        return reply.json()["id"]

    def status(self, submission, team="ann"):
        return self.get(f"/api/v1/submissions/{submission}", team).json().get("status")

    def wait_until(self, status, submission, team="ann"):
        wait_for(lambda: self.status(submission, team) == status, f"a submission to be {status}")

    def uploads_left(self):
        return self.get(f"{PHASE}/limits").json()["uploads_left"][0]["total"]

    def board(self):
        """Each team's row."""
        rows = self.get(f"{PHASE}/boards/en-de").json().get("entries", [])
        return {row["name"]: row for row in rows}

    def wait_for_board(self, submission, team="ann"):
        """Until the team's row has this submission's Pearson, as NumPy has it, and an interval."""

        def is_shown():
            row = self.board().get(team)
            is_it = row and abs(row["scores"]["pearson"] - self.pearson[submission]) < 1e-6
            return is_it and row["interval"]

        wait_for(is_shown, "the board")

    def entry(self, submission, columns):
        """Columns of the submission's one entry."""
        where = f"submission_id = '{submission.replace('-', '')}'"
        [row] = sql(self.site, f"SELECT {columns} FROM submissions_entry AS entry WHERE {where}")
        return row

    def assert_scored_once(self, submission, team="ann"):
        self.wait_until("scored", submission, team)
        results = "(SELECT count(*) FROM submissions_result WHERE entry_id = entry.id)"
        assert self.entry(submission, results) == (1,)
