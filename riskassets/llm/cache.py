"""Answers on disk, so that a stopped run goes on without paying twice."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Lock

from riskassets.errors import UserError


class Cache:
    """One SQLite file, made when there is a first answer to keep. It holds questions only as hashes."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, Lock()

    def get(self, question: str) -> str | None:
        if not self.path.exists():
            return None
        with self._opened() as db:
            row = db.execute("select answer from answers where question = ?", [question]).fetchone()
        return row[0] if row else None

    def put(self, question: str, answer: str) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._opened() as db:
            db.execute("insert or replace into answers values (?, ?)", [question, answer])

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, closing(sqlite3.connect(self.path, timeout=60)) as db, db:
                db.execute("create table if not exists answers (question text primary key, answer text)")
                yield db
        except sqlite3.Error as error:
            raise UserError(f"{self.path} cannot be used ({error}); it is only a cache, and may be deleted") from error
