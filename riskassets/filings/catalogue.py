"""The library's records, in one SQLite file: saved sources, imported documents, and answers worth remembering."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from riskassets.errors import UserError
from riskassets.filings.copies import Copies
from riskassets.filings.details import Details, to_json
from riskassets.filings.sources import REMOVED, SAMPLE, Source

# A removed filing keeps its record, without a copy, so that it is not taken for new.
_TABLES = """
create table if not exists sources (name text primary key, source text not null);
create table if not exists records (
    source text not null, origin text not null, place text not null, version text, source_path text not null,
    filing_id text not null, cik integer not null, accession text, year integer not null, details text not null,
    document text, problem text, removed_by text, primary key (origin, cik)
);
create index if not exists records_by_year on records (year);
create index if not exists records_by_id on records (filing_id);
create index if not exists records_by_document on records (document, place);
create table if not exists memos (name text primary key, version text not null, answer text not null);
"""


@dataclass(frozen=True)
class Arrival:
    """A document on its way into the catalogue. It has a copy or a problem."""

    source: str
    origin: str  # what it replaces: a file's path, or a registrant's filing on EDGAR
    place: str  # the part of the origin that is the same on any machine
    version: str | None  # of the file and what was said of it; None to try again next time
    source_path: str
    registrants: list[Details]
    document: str | None = None
    problem: str | None = None

    def filing_id(self, details: Details) -> str:
        when = details.accession or details.filing_date or details.filing_year
        return f"{details.cik}_{when}_{(self.document or hashlib.sha256(self.place.encode()).hexdigest())[:8]}"


class Known(NamedTuple):
    version: str | None
    year: int
    has_copy: bool


class _Entered(NamedTuple):
    filing_id: str
    details: str
    document: str | None


class Catalogue:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.copies = Copies(folder / "documents")
        self._file = folder / "catalogue.sqlite"

    def select(self, query: str, *values: object) -> list[Any]:
        if not self._file.exists():
            return []
        with self._connection() as db:
            return db.execute(query, values).fetchall()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction; other writers wait."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._connection() as db, db:
            db.execute("begin immediate")
            yield db

    def sources(self) -> list[Source]:
        return [_source(text) for (text,) in self.select("select source from sources order by name")]

    def known(self) -> dict[str, Known]:
        rows = self.select("select origin, version, year, document is not null from records")
        return {origin: Known(*state) for origin, *state in rows}

    def record(self, arrivals: list[Arrival]) -> int:
        """Enter documents in place of what their origins gave before. Returns how many filings are new or changed."""
        if not arrivals:
            return 0
        changed, doubtful = set(), set()
        with self.writing() as db:
            saved = {name for (name,) in db.execute("select name from sources")}
            if all(name.startswith(REMOVED) for name in saved):
                saved.add(SAMPLE.name)
            for arrival in arrivals:
                doubtful.add(arrival.document)
                # Another process may have removed the source, or the copy, in the meantime.
                if arrival.source not in saved or (arrival.document and not self.copies.has(arrival.document)):
                    continue
                before = _displace(db, arrival)
                doubtful |= {entered.document for entered in before}
                changed |= {entered.filing_id for entered in _insert(db, arrival, saved) - before}
        self.discard_unused(doubtful)
        return len(changed)

    def discard_unused(self, documents: Iterable[str | None]) -> None:
        """Called after the records' commit, so that a crash leaves a spare copy and never a record without one."""
        with self.writing() as db:
            for document in set(filter(None, documents)):
                if not db.execute("select 1 from records where document = ?", [document]).fetchone():
                    self.copies.discard(document)

    def recall(self, names: list[str]) -> dict[str, tuple[str, str]]:
        """The version and answer of each memo that there is."""
        rows = self.select("select * from memos where name in (select value from json_each(?))", json.dumps(names))
        return {name: (version, answer) for name, version, answer in rows}

    def remember(self, memos: list[tuple[str, str, str]]) -> None:
        if memos:
            with self.writing() as db:
                db.executemany("replace into memos values (?, ?, ?)", memos)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._file, timeout=300, isolation_level=None)) as db:
                if not db.execute("select 1 from sqlite_master where name = 'memos'").fetchone():
                    db.executescript(f"begin immediate; {_TABLES} commit;")
                yield db
        except sqlite3.DatabaseError as error:
            raise UserError(f"{self._file} cannot be used: {error}") from error


def save_source(db: sqlite3.Connection, source: Source) -> None:
    for (saved,) in db.execute("select source from sources where name = ?", [source.name]).fetchall():
        source = source.widened_by(_source(saved))
    db.execute("replace into sources values (?, ?)", [source.name, json.dumps(asdict(source))])


def _source(text: str) -> Source:
    fields = json.loads(text)
    return Source(**fields | {name: tuple(value) for name, value in fields.items() if isinstance(value, list)})


def _displace(db: sqlite3.Connection, arrival: Arrival) -> set[_Entered]:
    """Delete the records of this file as it was, here or in the place that it was moved from."""
    lookalikes = db.execute(
        "select origin from records where filing_id = ? or (document = ? and place = ?)",
        [arrival.filing_id(arrival.registrants[0]), arrival.document, arrival.place],
    )
    moved = {origin for (origin,) in lookalikes if Path(origin).is_absolute() and not Path(origin).exists()}
    displaced = set()
    for origin in {arrival.origin} | (moved if Path(arrival.origin).is_absolute() else set()):
        displaced |= set(db.execute("select filing_id, details, document from records where origin = ?", [origin]))
        db.execute("delete from records where origin = ?", [origin])
    return {_Entered(*row) for row in displaced}


def _insert(db: sqlite3.Connection, arrival: Arrival, saved: set[str]) -> set[_Entered]:
    entered = set()
    for details in arrival.registrants:
        filing_id, text = arrival.filing_id(details), to_json([details])
        removed_by = min(
            saved & {f"{REMOVED}{key}" for key in (details.cik, details.accession, filing_id)}, default=None
        )
        where = (arrival.source, arrival.origin, arrival.place, arrival.version, arrival.source_path)
        what = (filing_id, details.cik, details.accession, details.filing_year, text)
        state = (None if removed_by else arrival.document, arrival.problem, removed_by)
        db.execute(f"replace into records values (?{', ?' * 12})", (*where, *what, *state))
        if not removed_by:
            entered.add(_Entered(filing_id, text, arrival.document))
    return entered
