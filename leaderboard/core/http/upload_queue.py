"""Passing requests that carry files from the web server to the upload processes.

Parsing holds the GIL for seconds and takes hundreds of megabytes. In a fixed number of processes
of its own, it slows no page, and its memory stays bounded however many uploads are waiting.
"""

import os
import signal
import socket
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, Pipe
from typing import IO, Any
from wsgiref.types import WSGIApplication, WSGIEnvironment

from leaderboard.core.errors import Refusal
from leaderboard.core.http.arrival import ARRIVED_AT

STOP_POLL_SECONDS = 0.2
INTERRUPTED = (
    "The site was interrupted while it worked on your files. Please send them again: the same "
    "files make no second submission."
)


class Interrupted(Refusal):
    status = 503


@dataclass
class Reply:
    status: str = ""
    headers: list[tuple[str, str]] = field(default_factory=list)
    body: bytes = b""


class UploadQueue:
    """A first-in, first-out queue of requests. Make it before forking its two kinds of process.

    It is a pair of sockets without an address, so only the site's own processes can use it. An item
    is one byte that carries two open files: the request's body, and a pipe for everything else.
    """

    def __init__(self) -> None:
        self._sending, self._receiving = socket.socketpair()

    def forward(self, environ: WSGIEnvironment, body: IO[bytes]) -> Reply:
        """Wait for an upload process to answer the request. `body` must be a file on disk."""
        plain = {k: v for k, v in environ.items() if isinstance(v, str) or k == ARRIVED_AT}
        try:
            ours, theirs = Pipe()
            with ours:
                with theirs:
                    socket.send_fds(self._sending, [b"."], [theirs.fileno(), body.fileno()])
                    ours.send(plain)
                    # macOS may discard a socket that is closed here before it is received there.
                    ours.recv()
                return ours.recv()
        except (EOFError, OSError) as error:
            raise Interrupted(INTERRUPTED) from error

    def serve(self, application: WSGIApplication) -> None:
        """Answer one request at a time. After SIGTERM, return as soon as none is waiting."""
        stopping = False

        def stop(*_: object) -> None:
            nonlocal stopping
            stopping = True

        signal.signal(signal.SIGTERM, stop)
        self._receiving.settimeout(STOP_POLL_SECONDS)
        while True:
            try:
                _, (pipe, file), *_ = socket.recv_fds(self._receiving, 1, 2)
            except TimeoutError:
                if stopping:
                    return
                continue
            # If the web process has died, the upload still counts. Only its reply is lost.
            with Connection(pipe) as web, os.fdopen(file, "rb") as body:
                with suppress(OSError):
                    web.send("received")
                with suppress(EOFError, OSError):
                    web.send(call(application, web.recv(), body))


def call(application: WSGIApplication, environ: WSGIEnvironment, body: IO[bytes]) -> Reply:
    """The application's whole reply to a request with that body."""
    reply = Reply()

    def start_response(status: str, headers: list[tuple[str, str]], *_: Any) -> Any:
        reply.status, reply.headers = status, list(headers)

    body.seek(0)
    chunks = application({**environ, "wsgi.input": body, "wsgi.errors": sys.stderr}, start_response)
    try:
        reply.body = b"".join(chunks)
    finally:
        if hasattr(chunks, "close"):
            chunks.close()
    return reply
