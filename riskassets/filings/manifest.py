"""manifest.csv: what a user says about the files in a folder."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from dateutil import parser

from riskassets.errors import UserError
from riskassets.filings.details import Details, find_accession, parse_cik, plain_form, plain_ticker
from riskassets.spreadsheet import Row, read_table

MANIFEST_NAME = "manifest.csv"
OPTIONAL_COLUMNS = ("cik", "company", "ticker", "sic", "form", "accession", "filing_date", "content")

_BLANKS = {"", "-", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none", "\\n"}
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(?:\d{4}|\d\d)\b")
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
    day_first = _day_comes_first(path, rows)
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
        text = unicodedata.normalize("NFKC", row[column])
        text = text.removeprefix("'").removeprefix("=").strip('"')  # two ways to keep leading zeros
        if text.casefold() in _BLANKS:
            return None
        if (value := parse(text)) is None:
            raise ValueError(f"{column} {text!r} is not {expected}")
        return value

    return Details(
        cik=cell("cik", lambda text: parse_cik(_digits(text)), "a number of up to ten digits"),
        company=" ".join(row["company"].split()) if row["company"].casefold() not in _BLANKS else None,
        tickers=cell("ticker", _tickers) or (),
        sic=cell("sic", _sic, "a code of up to four digits") or None,
        form=cell("form", plain_form),
        accession=cell("accession", find_accession, "like 0000320193-23-000106"),
        filing_date=cell("filing_date", lambda text: _date(text, day_first), "a date like 2024-02-16"),
        content=cell("content", lambda text: _CONTENTS.get(re.sub(r"[\W_]", "", text.lower())), "filing or item_1a"),
    )


def _digits(text: str) -> str:
    """A whole number without what a spreadsheet's number format adds: 320,193 and 320193.0 are 320193."""
    text = re.sub(r"[.,]00?$", "", text)
    return re.sub(r"\D", "", text) if re.fullmatch(r"\d{1,3}([,.'’\s]\d{3})+", text) else text


def _sic(text: str) -> int | None:
    return int(_digits(text)) if re.fullmatch(r"0*\d{1,4}", _digits(text)) else None


def _tickers(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(plain_ticker, re.findall(r"[^,;|\s]+(?: [A-Za-z]\b)?", text))))


@lru_cache(maxsize=8192)
def _date(text: str, day_first: bool) -> date | None:
    if re.fullmatch(r"[3-6]\d{4}", text):  # a spreadsheet's count of days
        return date(1899, 12, 30) + timedelta(days=int(text))
    day_first = day_first and _DAY_AND_MONTH.match(text) is not None
    try:
        # A part that is missing comes from the default, so two defaults show it.
        first, second = (
            parser.parse(text, default=default, dayfirst=day_first, ignoretz=True).date()
            for default in (datetime(2000, 1, 1), datetime(2001, 3, 3))
        )
    except (ValueError, OverflowError):
        return None
    return first if first == second else None


def _day_comes_first(path: Path, rows: list[Row]) -> bool:
    """Whether 03/02/2024 is in February, as told by the column's other dates."""
    dates = [(row, found) for row in rows if (found := _DAY_AND_MONTH.match(row["filing_date"]))]
    day_first = any(int(found[1]) > 12 or found[2] == "." for _, found in dates)
    month_first = any(int(found[3]) > 12 for _, found in dates)
    if day_first == month_first:
        for row, found in dates:
            if int(found[1]) != int(found[3]) and max(int(found[1]), int(found[3])) <= 12:
                raise UserError(
                    f"{path}, line {row.line}: filing_date {row['filing_date']!r} could have the day or the month "
                    "first; write dates like 2024-02-16"
                )
    return day_first
