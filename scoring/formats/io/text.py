"""Decoding a file, and cutting its text into blocks of lines.

A file in UTF-8 is never in memory as a whole, unless its format needs that.
"""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np
from charset_normalizer import CharsetMatch, from_bytes

from scoring.data import File, Limits
from scoring.formats.io.streams import CHUNK_BYTES, read_chunks, read_part
from scoring.formats.problems import ONE_PAIR_MEND, refuse, size_label

_BLOCK = 2**18
# What may be held as a whole: a JSON document, a line, or a file that is not in UTF-8.
MAX_WHOLE_BYTES = 2**28
_NOT_TEXT = "this is not a text file: save it as plain text, CSV or TSV, in UTF-8"
# In order of preference, where the bytes fit several.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252", "latin_1", "utf_16_le", "utf_16_be"]
# The library's default suits prose and rejects a column of signed numbers. This one rejects
# little but the zero bytes of UTF-16 under a narrow encoding, which score 4.
_MAX_MESS = 3.0


def decode_text(file: File) -> str:
    """Decode UTF-8, UTF-16, UTF-32 or Windows-1252.

    Returns the text without a byte-order mark, and with its line ends as they are.
    Raises `ScoringError` if the bytes are text in none of these.
    """
    text = str(_match_encoding(file))
    if "\0" in text:
        refuse(file.name, _NOT_TEXT, text.count("\n", 0, text.index("\0")) + 1)
    return text.removeprefix("\ufeff")


def _match_encoding(file: File) -> CharsetMatch:
    matches = from_bytes(
        file.data, cp_isolation=_ENCODINGS, threshold=_MAX_MESS, preemptive_behaviour=False
    )
    if not matches:
        refuse(file.name, _NOT_TEXT)
    # Only the library can tell UTF-16's two byte orders apart, so they tie here.
    return min(matches, key=lambda m: min(_ENCODINGS.index(m.encoding), len(_ENCODINGS) - 2))


@dataclass(frozen=True)
class Text:
    """A text file as UTF-8. Its last line ends at `end`."""

    file: File
    end: int
    line_count: int
    # In bytes, without its line feed.
    longest_line: int

    @property
    def name(self) -> str:
        return self.file.name

    def pieces(self, size: int = _BLOCK) -> Iterator[bytes]:
        """Yield about `size` bytes of whole lines at a time, parted by line feeds alone."""
        with self.file.open() as stream:
            start = 0
            while start <= self.end:
                piece = stream.read(size) + stream.readline()
                stop = start + len(piece)
                is_last = stop > self.end or not piece.endswith(b"\n")
                yield _tidy(piece[: self.end - start] if is_last else piece[:-1])
                start = self.end + 1 if is_last else stop

    def blocks(self, size: int = _BLOCK) -> Iterator[list[str]]:
        """Yield lines in batches, so that a large file is never millions of strings at once."""
        return (piece.decode().split("\n") for piece in self.pieces(size))

    def shortened_lines(self, length: int) -> Iterator[str]:
        """Yield the first `length` characters of each line, however long it is."""
        with self.file.open() as stream:
            for _ in range(self.line_count):
                room = min(4 * length, self.end - stream.tell())
                line = _read_line_start(stream, room + 1)[:room].removesuffix(b"\n")
                yield _tidy(line).decode(errors="ignore")[:length]

    def whole(self, from_line: int) -> str:
        """Return the text from a line on, for a format whose rows are not lines."""
        if self.end > MAX_WHOLE_BYTES:
            limit = size_label(MAX_WHOLE_BYTES)
            cause = f"a single list or JSON document is read only up to {limit}"
            refuse(self.name, f"{cause}: write one row a line", from_line)
        with self.file.open() as stream:
            for _ in range(from_line - 1):
                stream.readline()
            return stream.read(self.end - stream.tell()).decode("utf-8-sig")

    def check_line_lengths(self, limit: int, mend: str = "write one row a line") -> None:
        if self.longest_line <= limit:
            return
        with self.file.open() as stream:
            for number in range(1, self.line_count + 1):
                if len(stream.readline(limit + 2).removesuffix(b"\n").removesuffix(b"\r")) > limit:
                    cause = f"the line is longer than the limit of {size_label(limit)}"
                    refuse(self.name, f"{cause}: {mend}", number)


def _tidy(piece: bytes) -> bytes:
    if b"\r" in piece:
        # Python's csv module on Windows ends lines in CR CR LF.
        piece = piece.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").rstrip(b"\r")
    # Marks turn up inside a file that was concatenated from several.
    return piece.replace(codecs.BOM_UTF8, b"") if b"\xef" in piece else piece


def _read_line_start(stream: IO[bytes], size: int) -> bytes:
    """Read at most `size` bytes of a line, and pass over the rest of it."""
    start = rest = stream.readline(size)
    while rest and not rest.endswith(b"\n"):
        rest = stream.readline(CHUNK_BYTES)
    return start


def read_text(file: File, limits: Limits) -> Text:
    """Decode a file, and refuse it if it is binary, empty or has too many lines."""
    # The library needs all of the bytes, and as much again.
    if file.size <= CHUNK_BYTES or not _is_utf8(file):
        _require_small(file, "is not in UTF-8")
        file = File(file.name, decode_text(file).encode())
    found = _count_lines(file, limits)
    # Among lines that end in LF, a lone CR is part of some segment's text.
    if found.lone_returns > found.feeds:
        _require_small(file, "ends its lines in a carriage return alone")
        file = File(file.name, file.data.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
        found = _count_lines(file, limits)
    tail = read_part(file, max(file.size - 2, 0), 2)
    body = tail.removesuffix(b"\x1a")
    ends_line = body.endswith(b"\n")
    end = file.size - (len(tail) - len(body)) - ends_line
    text = Text(file, end, found.feeds - ends_line + 1, found.longest)
    check_rows(file.name, text.line_count, "lines", limits, ONE_PAIR_MEND)
    text.check_line_lengths(MAX_WHOLE_BYTES)
    if not any(_tidy(chunk).strip().strip(b"\x1a") for chunk in read_chunks(file)):
        refuse(file.name, "the file is empty")
    return text


def _is_utf8(file: File) -> bool:
    """Return whether a file is UTF-8 without a zero byte, which may be half of a UTF-16 unit."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        if any("\0" in decoder.decode(chunk) for chunk in read_chunks(file)):
            return False
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True


def _require_small(file: File, cause: str) -> None:
    if file.size > MAX_WHOLE_BYTES:
        refuse(
            file.name,
            f"the file {cause}, and such a file is read only up to {size_label(MAX_WHOLE_BYTES)}: "
            "save it as text in UTF-8, with lines that end in a line feed",
        )


@dataclass
class _LineCounts:
    feeds: int = 0
    lone_returns: int = 0
    longest: int = 0


def _count_lines(file: File, limits: Limits) -> _LineCounts:
    found, unfinished = _LineCounts(), 0
    for chunk in read_chunks(file):
        feeds = np.flatnonzero(np.frombuffer(chunk, np.uint8) == ord("\n"))
        lengths = np.diff(feeds, prepend=-1 - unfinished, append=len(chunk)) - 1
        unfinished = int(lengths[-1])
        found.longest = max(found.longest, int(lengths.max()))
        found.feeds += len(feeds)
        if b"\r" in chunk:
            ends = chunk.count(b"\r\n") + chunk.count(b"\r\r\n")
            found.lone_returns += chunk.count(b"\r") - ends
        check_rows(file.name, found.feeds, "lines", limits, ONE_PAIR_MEND)
    return found


def check_rows(name: str, count: int, what: str, limits: Limits, mend: str = "") -> None:
    if count > limits.rows:
        cause = f"more than the limit of {limits.rows:,} {what}"
        refuse(name, f"{cause}: {mend}" if mend else cause)
