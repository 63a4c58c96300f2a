"""A year's records as the table that the pipeline reads."""

import csv
from datetime import UTC
from functools import cache
from pathlib import Path

import polars as pl

from riskassets.filings.catalogue import Catalogue
from riskassets.filings.details import Details, from_json

CATALOGUE_SCHEMA = pl.Schema(
    {
        "filing_id": pl.String(),
        "cik": pl.Int64(),
        "company": pl.String(),
        "tickers": pl.List(pl.String),
        "sic": pl.Int32(),
        "industry": pl.String(),
        "accession": pl.String(),
        "form": pl.String(),
        "filing_date": pl.Date(),
        "filing_year": pl.Int32(),
        "period_end": pl.Date(),
        "fiscal_year": pl.Int32(),
        "accepted_at": pl.Datetime("us", "UTC"),
        "source_path": pl.String(),
        "content": pl.String(),
        "document": pl.String(),
        "problem": pl.String(),
    }
)


def year_frame(catalogue: Catalogue, year: int) -> pl.DataFrame:
    records = catalogue.select(
        """select filing_id, details, source_path, document, problem from records
        where year = ? and removed_by is null order by filing_id, rowid""",
        year,
    )
    rows = {}
    merged: dict[str, Details] = {}
    for filing_id, text, source_path, document, problem in records:
        # Identical copies share a row: the one given last speaks first.
        details = merged[filing_id] = from_json(text)[0].completed_by(merged.get(filing_id, Details()))
        rows[filing_id] = details.known() | {
            "filing_id": filing_id,
            "tickers": list(details.tickers) or None,
            "industry": industries().get(details.sic or 0, details.industry),
            "filing_year": year,
            "accepted_at": details.accepted_at and details.accepted_at.astimezone(UTC),
            "source_path": source_path,
            "document": document,
            "problem": problem,
        }
    return pl.DataFrame({name: [row.get(name) for row in rows.values()] for name in CATALOGUE_SCHEMA}, CATALOGUE_SCHEMA)


@cache
def industries() -> dict[int, str]:
    """The SEC's name for each SIC code."""
    with Path(__file__).with_name("industries.csv").open(encoding="utf-8") as table:
        return {int(row["sic"]): row["industry"] for row in csv.DictReader(table)}
