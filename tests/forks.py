"""Python programs that start as forks of one process, which has already imported all they need.

A cold start of `mtboard` takes seconds, and the suite makes over a hundred. `tests.preloaded` says
what the forks inherit.
"""

import multiprocessing.connection
import os
import runpy
import subprocess
import sys
import threading
from pathlib import Path

from tests.stack import with_room

_server = multiprocessing.get_context("forkserver")
_server.set_forkserver_preload(["tests.preloaded"])
# Starting one process polls all the others, and only one thread may read an exit status.
_polling = threading.Lock()


class Fork:
    """A Popen for `python -m` and `python -c`. Each stream is a file with a name."""

    def __init__(self, command, *, cwd, env, stdin, stdout, stderr):
        self.args = command
        paths = [stream.name for stream in (stdin, stdout, stderr)]
        self._process = _server.Process(
            target=with_room, args=(_run, command, cwd, env, paths), daemon=True
        )
        with _polling:
            self._process.start()
        self.pid = self._process.pid

    def poll(self):
        with _polling:
            return self._process.exitcode

    def wait(self, timeout):
        multiprocessing.connection.wait([self._process.sentinel], timeout)
        if (status := self.poll()) is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return status

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def kill(self):
        with _polling:
            self._process.kill()


def _run(command, cwd, env, paths):
    from tests import preloaded

    for stream, path, mode in zip((sys.stdin, sys.stdout, sys.stderr), paths, "raa", strict=True):
        with Path(path).open(mode) as file:
            os.dup2(file.fileno(), stream.fileno())
    os.chdir(cwd)
    preloaded.enter_environment(env)
    _, flag, program, *arguments = command
    sys.argv = [flag, *arguments]
    if flag == "-m":
        runpy.run_module(program, run_name="__main__", alter_sys=True)
    else:
        exec(program, {"__name__": "__main__"})
