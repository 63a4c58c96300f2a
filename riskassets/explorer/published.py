"""Reading the published file, and its successor once there is one."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

import duckdb

from riskassets.errors import UserError
from riskassets.store.schema import TABLES

Row = dict[str, Any]
Places = dict[str, tuple[int, int]]  # each filing's first and last row in `sentences`
FEW_FILINGS = 30


class Reader:
    """One request's view of one publication."""

    def __init__(self, cursor: duckdb.DuckDBPyConnection, places: Places) -> None:
        self._cursor, self._places = cursor, places

    def rows(self, sql: str, **values: Any) -> list[Row]:
        result = self._cursor.execute(sql, values)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def row(self, sql: str, **values: Any) -> Row | None:
        return next(iter(self.rows(sql, **values)), None)

    def column(self, sql: str, **values: Any) -> list[Any]:
        return [value for (value,) in self._cursor.execute(sql, values).fetchall()]

    def sentences_of(self, filing_ids: Collection[str]) -> str:
        """A subquery with these filings' sentences, and maybe others'. Ranges of rows spare unpacking all the text."""
        places = [self._places[filing] for filing in filing_ids if filing in self._places] or [(0, -1)]
        if len(places) > FEW_FILINGS:
            places = [(min(places)[0], max(places)[1])]
        parts = (f"select * from sentences where rowid between {first} and {last}" for first, last in places)
        return f"({' union all '.join(parts)})"


class Published:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = Lock()
        self._identity = self._identify()
        self._database, self._places = self._open()

    @contextmanager
    def reader(self) -> Iterator[Reader]:
        # A request under way keeps the old database alive through its cursor.
        with self._lock:
            if (identity := self._identify()) != self._identity:
                self._database, self._places = self._open()
                self._identity = identity
            database, places = self._database, self._places
            cursor = database.cursor()
        with cursor:
            cursor.execute("use warehouse")
            yield Reader(cursor, places)

    def _identify(self) -> tuple[int, int]:
        if not self.path.is_file():
            raise UserError(f"{self.path} is not there; `riskassets run` publishes it")
        status = self.path.stat()
        return status.st_ino, status.st_mtime_ns

    def _open(self) -> tuple[duckdb.DuckDBPyConnection, Places]:
        # Attached, because connecting to a path again gives the instance that has the old file open.
        database = duckdb.connect(config={"memory_limit": "2GB", "autoinstall_known_extensions": False})
        quoted = str(self.path).replace("'", "''")
        try:
            database.execute(f"attach '{quoted}' as warehouse (read_only, type duckdb)")
            for table in TABLES:  # a file from an older riskassets lacks some
                database.execute(f"from warehouse.{table.name} limit 0")
            rows = database.execute("select filing_id, min(rowid), max(rowid) from warehouse.sentences group by all")
            places = {filing: (first, last) for filing, first, last in rows.fetchall()}
        except duckdb.Error as error:
            cause = str(error).splitlines()[0]
            raise UserError(f"{self.path} cannot be read; `riskassets run` publishes it again ({cause})") from error
        return database, places
