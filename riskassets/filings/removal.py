"""Taking sources, companies and filings out of the library, and letting them back in."""

import sqlite3
from pathlib import Path

from riskassets.errors import UserError
from riskassets.filings.catalogue import Catalogue, save_source
from riskassets.filings.details import find_accession, parse_cik, plain_ticker
from riskassets.filings.sources import REMOVED, Source

_FILINGS = "select count(distinct filing_id) from records where removed_by is null"


def remove_source(catalogue: Catalogue, name: str) -> int:
    saved = catalogue.sources()
    source = _named(saved, name)
    others = [other for other in saved if other != source]
    with catalogue.writing() as db:
        (before,) = db.execute(_FILINGS).fetchone()
        for origin, year in db.execute("select origin, year from records where source = ?", [source.name]).fetchall():
            if heir := next((other for other in others if other.holds(origin) and other.covers(year)), None):
                db.execute("update records set source = ? where origin = ?", [heir.name, origin])
        documents = forget(db, source.name)
        (after,) = db.execute(_FILINGS).fetchone()
    catalogue.discard_unused(documents)
    return before - after


def forget(db: sqlite3.Connection, name: str) -> list[str | None]:
    """Delete a source or a removal, with its records. Returns their documents."""
    documents = [document for (document,) in db.execute("select document from records where source = ?", [name])]
    # Another registrant of a joint filing may keep the file's record, which would make it look imported.
    db.execute(
        "update records set version = null where origin in (select origin from records where removed_by = ?)", [name]
    )
    db.execute("delete from records where source = ? or removed_by = ?", [name, name])
    db.execute("delete from sources where name = ?", [name])
    return documents


def remove_company(catalogue: Catalogue, ticker_or_cik: str) -> int:
    cik = parse_cik(ticker_or_cik)
    query = """select distinct cik from records where cik = ?
        or exists (select 1 from json_each(details, '$[0].tickers') where value = ?)"""
    ciks = [cik for (cik,) in catalogue.select(query, cik, plain_ticker(ticker_or_cik))]
    if not ciks:
        raise UserError(f"The warehouse has no company with the ticker or CIK {ticker_or_cik!r}")
    if len(ciks) > 1:
        raise UserError(f"Several companies have had the ticker {ticker_or_cik}; give one of their CIKs: {ciks}")
    return _leave_out(catalogue, "cik", ciks[0], f"the company {ticker_or_cik}")


def remove_filing(catalogue: Catalogue, key: str) -> int:
    accession = None if "_" in key else find_accession(key)
    for column, value in (("filing_id", key.strip()), ("accession", accession)):
        if value and catalogue.select(f"select 1 from records where {column} = ? limit 1", value):
            return _leave_out(catalogue, column, value, "this filing")
    # One that EDGAR lists but cannot serve has no record, and would fail every run.
    if accession and catalogue.select("select 1 from memos where instr(answer, ?) limit 1", accession):
        return _leave_out(catalogue, "accession", accession, "this filing")
    raise UserError(f"The warehouse has no filing with the id or accession number {key!r}")


def _leave_out(catalogue: Catalogue, column: str, value: str | int, label: str) -> int:
    removal = Source("removed", f"{REMOVED}{value}", label)
    matching = f"{column} = ? and removed_by is null"
    with catalogue.writing() as db:
        save_source(db, removal)
        rows = db.execute(f"select filing_id, document from records where {matching}", [value]).fetchall()
        db.execute(f"update records set removed_by = ?, document = null where {matching}", [removal.name, value])
    catalogue.discard_unused(document for _, document in rows)
    return len({filing_id for filing_id, _ in rows})


def _named(saved: list[Source], name: str) -> Source:
    """By the name that is listed or, as it was given, by a relative path, a padded CIK or a ticker."""
    for spelling in (name, str(Path(name).expanduser().resolve()), str(parse_cik(name))):
        for source in saved:
            if source.name == spelling:
                return source
    for source in saved:
        if plain_ticker(name) in source.tickers:
            return source
    raise UserError(f"No saved source is named {name!r}; `riskassets sources list` shows their names")
