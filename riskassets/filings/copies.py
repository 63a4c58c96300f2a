"""The library's own compressed copy of each document, named by the hash of its content."""

import hashlib
import mmap
import os
import re
from pathlib import Path
from typing import IO

import zstandard

from riskassets.atomic import write_atomically
from riskassets.filings.submission import is_submission, trim
from riskassets.sections import MAX_DOCUMENT_BYTES

MAX_FILE_BYTES = 150_000_000  # ten times a large 10-K
MAX_SUBMISSION_BYTES = MAX_DOCUMENT_BYTES  # before trimming
# Filings may hold no scripts. One that a web server adds would change the hash, and so the filing's id.
_ADDED_SCRIPT = re.compile(rb"(?i)<script [^<>]*src=[^<>]*></script>(?=\s*</body>)")


class TooLargeError(Exception):
    def __init__(self, limit: int) -> None:
        super().__init__(f"the document is larger than the limit of {limit // 10**6} MB")


def load(path: Path) -> bytes:
    with path.open("rb", buffering=0) as file:
        return keepable(file)


def keepable(file: IO[bytes]) -> bytes:
    """A document as the library keeps it."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    submission = is_submission(file.read(2000))
    limit = MAX_SUBMISSION_BYTES if submission else MAX_FILE_BYTES
    if size > limit:
        raise TooLargeError(limit)
    if submission:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
            return trim(mapped)
    file.seek(0)
    document = file.read()
    script = _ADDED_SCRIPT.search(document, max(size - 1000, 0))
    return document[: script.start()] + document[script.end() :] if script else document


class Copies:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _path(self, name: str) -> Path:
        return self._folder / name[:1] / f"{name}.zst"

    def has(self, name: str) -> bool:
        return self._path(name).exists()

    def add(self, document: bytes) -> str:
        name = hashlib.sha256(document).hexdigest()[:32]
        if not self.has(name):
            write_atomically(
                self._path(name), zstandard.ZstdCompressor(level=1, write_checksum=True).compress(document)
            )
        return name

    def read(self, name: str) -> bytes | None:
        """None when the copy is missing or damaged."""
        try:
            return zstandard.decompress(self._path(name).read_bytes())
        except (FileNotFoundError, zstandard.ZstdError):
            return None

    def discard(self, name: str) -> None:
        self._path(name).unlink(missing_ok=True)
