"""Streams over a range of one open file, each with a position of its own."""

import io
import os
from typing import IO, Any

_BUFFER_BYTES = 2**16


def open_window(file: IO[bytes], start: int, size: int) -> IO[bytes]:
    """A seekable stream of `size` bytes of `file`. Closing it leaves `file` open."""
    return io.BufferedReader(_Window(file, start, size), _BUFFER_BYTES)


class _Window(io.RawIOBase):
    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        self._file, self._start, self._size, self._position = file, start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        base = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}[whence]
        self._position = max(0, base + offset)
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return self._read(self._size)

    def _read(self, most: int) -> bytes:
        count = max(0, min(most, self._size - self._position))
        data = os.pread(self._file.fileno(), count, self._start + self._position)
        self._position += len(data)
        return data
