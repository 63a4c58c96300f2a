"""manifest.csv: what a user says about the files in a folder."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from riskassets.cells import BLANKS, day_comes_first, plain_cell, read_date, whole_number
from riskassets.filings.details import Details, find_accession, parse_cik, plain_form, plain_ticker
from riskassets.spreadsheet import Row, read_table

MANIFEST_NAME = "manifest.csv"
OPTIONAL_COLUMNS = ("cik", "company", "ticker", "sic", "form", "accession", "filing_date", "content")

_CONTENTS = {"filing": "filing", "item1a": "item_1a"}
_Value = TypeVar("_Value")


@dataclass(frozen=True, slots=True)
class Entry:
    line: int
    path: str
    details: Details
    mistake: str | None = None  # a cell that cannot be read: this file waits, and the rest go on


def read_manifest(path: Path) -> list[Entry]:
    rows = read_table(path, ["path"], OPTIONAL_COLUMNS)
    day_first = day_comes_first("filing_date", ((f"{path}, line {row.line}", row["filing_date"]) for row in rows))
    entries = []
    for row in rows:
        details, mistake = Details(), None
        try:
            details = _details(row, day_first)
        except ValueError as error:
            mistake = str(error)
        entries.append(Entry(row.line, row["path"].replace("\\", "/"), details, mistake))
    return entries


def _details(row: Row, day_first: bool) -> Details:
    def cell(column: str, parse: Callable[[str], _Value | None], expected: str = "") -> _Value | None:
        if (text := plain_cell(row[column])).casefold() in BLANKS:
            return None
        if (value := parse(text)) is None:
            raise ValueError(f"{column} {text!r} is not {expected}")
        return value

    return Details(
        cik=cell("cik", lambda text: parse_cik(whole_number(text)), "a number of up to ten digits"),
        company=" ".join(row["company"].split()) if row["company"].casefold() not in BLANKS else None,
        tickers=cell("ticker", _tickers) or (),
        sic=cell("sic", _sic, "a code of up to four digits") or None,
        form=cell("form", plain_form),
        accession=cell("accession", find_accession, "like 0000320193-23-000106"),
        filing_date=cell("filing_date", lambda text: read_date(text, day_first), "a date like 2024-02-16"),
        content=cell("content", lambda text: _CONTENTS.get(re.sub(r"[\W_]", "", text.lower())), "filing or item_1a"),
    )


def _sic(text: str) -> int | None:
    return int(whole_number(text)) if re.fullmatch(r"0*\d{1,4}", whole_number(text)) else None


def _tickers(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(plain_ticker, re.findall(r"[^,;|\s]+(?: [A-Za-z]\b)?", text))))
