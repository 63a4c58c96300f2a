"""The results of assets outside the routine run, such as topics.

    reader = Reader(warehouse)
    warehouse.results.save("topics-lda", {"topics": topics, "factor_topics": assigned}, reader.filings)

A publish fills each table that no routine asset fills with the rows of every result. It leaves out a row whose
`filing_id` has since been removed, or read from another document or by another extractor.
"""

import hashlib
import io
import json
from collections.abc import Callable
from pathlib import Path

import duckdb
import polars as pl
from filelock import FileLock

from riskassets.atomic import write_atomically
from riskassets.errors import Damaged, UserError
from riskassets.store import schema
from riskassets.store.suites import unmet_expectations

_READING = ["filing_id", "input_key"]


class Results:
    def __init__(self, folder: Path, lock: Callable[[], FileLock], filings: Callable[[], pl.DataFrame]) -> None:
        self._folder, self._lock, self._filings = folder, lock, filings
        self._index = folder / "index.json"

    def index(self) -> dict[str, dict[str, str]]:
        """Each result's tables, with the hash that names each one's file."""
        return json.loads(self._index.read_bytes()) if self._index.exists() else {}

    def save(self, name: str, tables: dict[str, pl.DataFrame], read: pl.DataFrame | None = None) -> None:
        """Replaces the result `name`, whole or not at all. Frames are cut to their table's columns and cast.

        `read` is the `Reader.filings` that it came from, in case a run has changed some of them since.
        """
        files = {}
        for table, rows in tables.items():
            rows = _conformed(name, table, rows)
            if "filing_id" in rows:
                read = self._filings() if read is None else read
                rows = rows.join(read.select(_READING), on="filing_id", maintain_order="left")
            rows.write_parquet(content := io.BytesIO())
            files[table] = content.getvalue()
        with self._lock():
            keys = {table: _key(content) for table, content in files.items()}
            for table, key in keys.items():
                write_atomically(self._folder / f"{key}.parquet", files[table])
            self._commit(self.index() | {name: keys})

    def load(self, name: str) -> dict[str, pl.DataFrame]:
        """The result's tables as they would be published now; none if there is no such result."""
        with self._lock():
            filings = self._filings()
            return {table: self.rows(name, table, filings) for table in self.index().get(name, {})}

    def remove(self, name: str) -> None:
        with self._lock():
            if name in (index := self.index()):
                del index[name]
                self._commit(index)

    def rows(self, name: str, table: str, filings: pl.DataFrame) -> pl.DataFrame:
        """Those that still hold for `filings`. The caller holds the publishing lock."""
        if (content := self._content(self.index()[name][table])) is None:
            raise Damaged(f"The result {name} is damaged")
        rows = pl.read_parquet(content)
        if "filing_id" not in rows:
            return rows
        return rows.join(filings, on=_READING, how="semi", maintain_order="left").drop("input_key")

    def discard_damaged(self) -> list[str]:
        """Returns their names. Only their own commands can make them again."""
        damaged = [name for name, keys in self.index().items() if None in map(self._content, keys.values())]
        for name in damaged:
            self.remove(name)
        return damaged

    def _content(self, key: str) -> bytes | None:
        path = self._folder / f"{key}.parquet"
        return content if path.exists() and _key(content := path.read_bytes()) == key else None

    def _commit(self, index: dict[str, dict[str, str]]) -> None:
        write_atomically(self._index, json.dumps(index).encode())
        named = {key for tables in index.values() for key in tables.values()}
        for path in self._folder.iterdir():
            if path != self._index and path.stem not in named:
                path.unlink()


def _key(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


def _conformed(name: str, table_name: str, rows: pl.DataFrame) -> pl.DataFrame:
    table = {table.name: table for table in schema.TABLES}[table_name]
    columns = ", ".join(f'"{column.name}"::{column.type} as "{column.name}"' for column in table.columns)
    try:
        with duckdb.connect() as db:
            rows = db.from_arrow(rows.to_arrow()).select(columns).pl()
    except duckdb.Error as error:
        faults = [str(error).splitlines()[0]]
    else:
        faults = unmet_expectations(table, rows.lazy())
    if faults:
        raise UserError(f"{name} was not saved: {table_name} failed {', '.join(faults)}")
    return rows
