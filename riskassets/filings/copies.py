"""The library's own compressed copy of each document, named by the hash of its content."""

import hashlib
import mmap
import os
from pathlib import Path

import zstandard

from riskassets.atomic import write_atomically
from riskassets.filings.submission import is_submission, trim
from riskassets.sections import MAX_DOCUMENT_BYTES

MAX_SUBMISSION_BYTES = 2_000_000_000  # before trimming


class TooLargeError(Exception):
    def __init__(self, limit: int) -> None:
        super().__init__(f"the document is larger than the limit of {limit // 10**6} MB")


def load(path: Path) -> bytes:
    """A file as the library keeps it."""
    with path.open("rb", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        submission = is_submission(file.read(2000))
        limit = MAX_SUBMISSION_BYTES if submission else MAX_DOCUMENT_BYTES
        if size > limit:
            raise TooLargeError(limit)
        if not submission:
            file.seek(0)
            return file.readall()
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
            return trim(mapped)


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
