"""Reading the published file, and its successor once there is one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

import duckdb

from riskassets.errors import UserError

Row = dict[str, Any]


class Reader:
    """One request's view of one publication."""

    def __init__(self, cursor: duckdb.DuckDBPyConnection) -> None:
        self._cursor = cursor

    def rows(self, sql: str, **values: Any) -> list[Row]:
        result = self._cursor.execute(sql, values)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def row(self, sql: str, **values: Any) -> Row | None:
        return next(iter(self.rows(sql, **values)), None)

    def column(self, sql: str, **values: Any) -> list[Any]:
        return [value for (value,) in self._cursor.execute(sql, values).fetchall()]


class Published:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = Lock()
        self._identity = self._identify()
        self._database = self._open()

    @contextmanager
    def reader(self) -> Iterator[Reader]:
        # A request under way keeps the old database alive through its cursor.
        with self._lock:
            if (identity := self._identify()) != self._identity:
                self._database, self._identity = self._open(), identity
            database = self._database
            cursor = database.cursor()
        with cursor:
            cursor.execute("use warehouse")
            yield Reader(cursor)

    def _identify(self) -> tuple[int, int]:
        if not self.path.is_file():
            raise UserError(f"{self.path} is not there; `riskassets run` publishes it")
        status = self.path.stat()
        return status.st_ino, status.st_mtime_ns

    def _open(self) -> duckdb.DuckDBPyConnection:
        # Attached, because connecting to a path again gives the instance that has the old file open.
        database = duckdb.connect(config={"memory_limit": "2GB", "autoinstall_known_extensions": False})
        quoted = str(self.path).replace("'", "''")
        try:
            database.execute(f"attach '{quoted}' as warehouse (read_only, type duckdb)")
            database.execute("from warehouse.risk_changes limit 0")
        except duckdb.Error as error:
            cause = str(error).splitlines()[0]
            raise UserError(f"{self.path} cannot be read; `riskassets run` publishes it again ({cause})") from error
        return database
