"""A real `mtboard serve`, with its workers, on a port and a data folder of its own."""

import json
import os
import re
import secrets
import signal
import socket
import sqlite3
import ssl
import subprocess
import sys
import textwrap
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

import httpx
import psycopg

ROOT = Path(__file__).parent.parent
MTBOARD = (sys.executable, "-m", "leaderboard")
NOT_INHERITED = ("MTBOARD_", "DJANGO_", "AWS_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL")

SNIPPET = """
import json, sys
from leaderboard.cli.site import open_site
open_site()
from tests.factories import *
scope = {**globals(), **json.loads(sys.argv[1]), "result": None}
exec(sys.stdin.read(), scope)
print("\\n" + json.dumps(scope["result"], default=str))
"""
WAIT_UNTIL_IDLE = """
from leaderboard.operations.sweep import has_work
from tests.live import wait_for
wait_for(lambda: not has_work(), "the workers to finish", seconds=500, pause=0.25)
"""


_claims = []


def free_port():
    """A port that stays free: it is below those that outgoing connections are given.

    A UDP socket of the same number keeps it from other processes of the suite.
    """
    _claims.append(claim := socket.socket(type=socket.SOCK_DGRAM))
    while True:
        address = ("127.0.0.1", 20_000 + secrets.randbelow(12_000))
        with suppress(OSError):
            socket.create_server(address).close()
            claim.bind(address)
            return address[1]


def wait_for(condition, what="the condition", seconds=90, pause=0.1):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(pause)
    return value


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.returncode == 0 and not state.stdout.strip().startswith("Z")


def sign_in(client, name, password):
    """Returns the reply to the form, which is a redirect if the password was right."""
    token = client.get("/accounts/login/").cookies["csrftoken"]
    fields = {"login": name, "password": password, "csrfmiddlewaretoken": token}
    # Sent by hand, since httpx keeps a secure cookie from a plain address.
    return client.post("/accounts/login/", data=fields, headers={"Cookie": f"csrftoken={token}"})


def sql(site, query):
    if url := site.environment.get("DATABASE_URL"):
        password = site.environment.get("PGPASSWORD")
        connection = psycopg.connect(url, password=password, autocommit=True)
    else:
        connection = sqlite3.connect(site.data_dir / "mtboard.sqlite3", timeout=30)
    with closing(connection):
        cursor = connection.execute(query)
        return cursor.fetchall() if cursor.description else None


def clean_environment():
    kept = {name: value for name, value in os.environ.items() if not name.startswith(NOT_INHERITED)}
    return {**kept, "AWS_EC2_METADATA_DISABLED": "true", "no_proxy": "127.0.0.1,localhost"}


class Site:
    """Use it as a context manager, or call `start` and `stop`.

    `arguments` go to `mtboard serve`, and `environment` to every command.
    """

    def __init__(self, folder, *arguments, **environment):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = self.folder / "data"
        self.arguments = arguments
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {
            **clean_environment(),
            "MTBOARD_DATA_DIR": str(self.data_dir),
            "MTBOARD_URL": self.url,
            "MTBOARD_SWEEP_SECONDS": "1",
            # Or on a busy machine every board's tests would wait for all other programs.
            "MTBOARD_SIGNIFICANCE_NICENESS": "0",
            **{name: str(value) for name, value in environment.items()},
        }
        self.launcher = MTBOARD
        # What `python` is run through, where the site's files are not in plain sight.
        self.python_prefix = []
        self.headers = {}
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    @property
    def output(self):
        """What the latest `serve` has printed."""
        return (self.folder / "stdout.txt").read_text()

    @property
    def log(self):
        """The standard error of every `serve` so far."""
        return (self.folder / "stderr.txt").read_text()

    def start(self, command=None, **options):
        """`options` go to Popen."""
        command = command or [*self.launcher, "serve", "--port", str(self.port), *self.arguments]
        (self.folder / "stdout.txt").write_text("")
        with (
            Path(os.devnull).open() as nothing,
            (self.folder / "stdout.txt").open("a") as out,
            (self.folder / "stderr.txt").open("a") as err,
        ):
            self.process = self.launch(
                command,
                cwd=self.folder,
                env=self.environment,
                stdin=nothing,
                stdout=out,
                stderr=err,
                **options,
            )
        try:
            wait_for(self._is_up, "mtboard serve", seconds=180, pause=0.02)
        except BaseException:
            self.stop(signal.SIGKILL)
            raise
        return self

    def launch(self, command, **options):
        return subprocess.Popen(command, **options)

    def _is_up(self):
        assert self.process.poll() is None, f"mtboard serve ended:\n{self.log}"
        return "Ctrl-C" in self.output

    def stop(self, how=signal.SIGTERM):
        """Returns the exit status."""
        if self.process is None:
            return None
        process, self.process = self.process, None
        process.send_signal(how)
        try:
            return process.wait(30)
        finally:
            process.kill()

    def pid_of(self, role):
        """The latest process for "web", "scoring", "significance" or "sweep"."""
        return int(re.findall(rf"Started the {role} process \(pid (\d+)\)", self.log)[-1])

    def pids(self):
        """Every process of the running site: `serve` itself and its children's process group."""
        group = str(os.getpgid(self.pid_of("keeper")))
        table = subprocess.check_output(["ps", "-A", "-o", "pid=,pgid="], text=True)
        rows = [line.split() for line in table.splitlines()]
        return [self.process.pid, *(int(pid) for pid, pgid in rows if pgid == group)]

    def client(self, token=None):
        headers = self.headers | ({"Authorization": f"Bearer {token}"} if token else {})
        # A site speaks plain HTTP, and loading the certificates would cost more than the request.
        nobody = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        return httpx.Client(
            base_url=self.url, headers=headers, timeout=60, trust_env=False, verify=nobody
        )

    def mtboard(self, *arguments, check=True, **environment):
        """Run another command against this site, running or not. Returns the finished process."""
        return self._run([*MTBOARD, *map(str, arguments)], check, environment)

    def python(self, code, **values):
        """Run `code` against this site, with `values` and all of tests/factories.py in scope.

        Returns what it assigns to `result`, through JSON. Each call starts Django: make few.
        """
        command = [*self.python_prefix, sys.executable, "-c", SNIPPET, json.dumps(values)]
        done = self._run(command, True, {}, textwrap.dedent(code))
        return json.loads(done.stdout.splitlines()[-1])

    def wait_until_idle(self):
        """Until no job is left, plots included, so that nothing is written behind a test's back."""
        self.python(WAIT_UNTIL_IDLE)

    def _run(self, command, check, environment, stdin=""):
        with ExitStack() as stack:
            given, out, err = (stack.enter_context(NamedTemporaryFile("w+")) for _ in range(3))
            given.write(stdin)
            given.seek(0)
            streams = {"stdin": given, "stdout": out, "stderr": err}
            process = self.launch(command, cwd=ROOT, env=self.environment | environment, **streams)
            stack.callback(process.kill)
            status = process.wait(600)
            said = [Path(each.name).read_text() for each in (out, err)]
        assert not (check and status), "".join(said)
        return subprocess.CompletedProcess(command, status, *said)
