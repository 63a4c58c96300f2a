"""A page of a company's filings, as EDGAR's submissions service gives it."""

import json
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, tzinfo
from typing import IO, Any

from riskassets.filings.details import ANNUAL_FORMS, EDGAR_ZONE, Details, plain_ticker
from riskassets.filings.edgar.client import BadAnswerError

_DOWNLOADER_COLUMNS = ("accessionNumber", "form", "primaryDocument", "filingDate")
_CLOSING = time(17, 30)  # a report accepted later is dated the next business day


@dataclass(frozen=True, slots=True)
class Report:
    details: Details
    primary_url: str | None = None  # of the 10-K without its exhibits


@dataclass(frozen=True)
class Page:
    company: Details  # empty on an older page
    filings: dict[str, Details]  # the 10-Ks, by accession number
    columns: dict[str, list[str]]
    older: list[tuple[str, date, date]]  # name, first day, last day


def read_page(body: IO[bytes]) -> Page:
    try:
        page = json.load(body)
        columns = page["filings"]["recent"] if "filings" in page else page
        older = [
            (file["name"], _day(file.get("filingFrom")) or date(1993, 1, 1), _day(file.get("filingTo")) or date.today())
            for file in page.get("filings", {}).get("files", [])
        ]
        names = [name for name in (*_DOWNLOADER_COLUMNS, "reportDate", "acceptanceDateTime") if name in columns]
        rows = [dict(zip(names, cells, strict=True)) for cells in zip(*map(columns.get, names), strict=True)]
        zone = _zone(rows)
        filings = {row["accessionNumber"]: _filing(row, zone) for row in rows if row["form"] in ANNUAL_FORMS}
        return Page(
            _company(page), filings, {name: [c or "" for c in columns[name]] for name in _DOWNLOADER_COLUMNS}, older
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        raise BadAnswerError("the answer is not a list of filings") from None


def _company(page: dict[str, Any]) -> Details:
    return Details(
        company=page.get("name") or None,
        tickers=tuple(plain_ticker(ticker) for ticker in page.get("tickers") or () if ticker),
        sic=int(page.get("sic") or 0) or None,
        industry=page.get("sicDescription") or None,
    )


def _filing(row: dict[str, str], zone: tzinfo) -> Details:
    accepted = _stamp(row)
    return Details(
        accession=row["accessionNumber"],
        form=row["form"],
        filing_date=date.fromisoformat(row["filingDate"]),
        period_end=_day(row.get("reportDate")),
        accepted_at=accepted and accepted.replace(tzinfo=zone),
        content="filing",
    )


def _zone(rows: list[dict[str, str]]) -> tzinfo:
    """Every acceptance time ends in Z, but on some pages they are New York's. EDGAR's hours tell which."""
    eastern = utc = 0
    for row in rows:
        if stamp := _stamp(row):
            # It is open from 06:00 to 22:00, which in UTC is 10:00 to 03:00.
            eastern += 6 <= stamp.hour < 10
            utc += stamp.hour >= 23 or stamp.hour < 3
            if row["form"] in (*ANNUAL_FORMS, "10-Q", "8-K") and _CLOSING < stamp.time() < time(21, 30):
                dated_later = row["filingDate"] > stamp.date().isoformat()
                eastern += dated_later
                utc += not dated_later
    return EDGAR_ZONE if eastern > utc else UTC


def _stamp(row: dict[str, str]) -> datetime | None:
    """None also for midnight, which stands for a time that was not recorded."""
    text = (row.get("acceptanceDateTime") or "")[:19]
    return datetime.fromisoformat(text) if text and not text.endswith("00:00:00") else None


def _day(text: str | None) -> date | None:
    return date.fromisoformat(text) if text else None
