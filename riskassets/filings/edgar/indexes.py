"""The 10-Ks of all filers, from EDGAR's quarterly indexes and, for the last few days, its daily ones."""

import re
from contextlib import suppress
from datetime import date, timedelta
from typing import IO

from dateutil import parser

from riskassets.filings.details import ANNUAL_FORMS, Details, find_accession
from riskassets.filings.edgar.client import BadAnswerError, Client, MissingError

_ARCHIVE = "https://www.sec.gov/Archives/edgar"
_ROW = re.compile(r"(\d+)\|(.*)\|([^|]+)\|([\d-]{8,10})\|(\S+\.txt)")
SETTLED_AFTER = timedelta(days=7)  # by then EDGAR's lists of a period no longer change


def quarter_days(year: int, quarter: int) -> tuple[date, date]:
    return date(year, 3 * quarter - 2, 1), date(year + quarter // 4, 3 * quarter % 12 + 1, 1) - timedelta(days=1)


def list_quarter(client: Client, year: int, quarter: int, today: date) -> list[Details]:
    """The whole quarter is listed each time, so days on which nobody asked are caught up."""
    first, last = quarter_days(year, quarter)
    settled = today > last + SETTLED_AFTER
    try:
        filings, reaches = client.get(f"{_ARCHIVE}/full-index/{year}/QTR{quarter}/master.idx", read_index)
    except MissingError:
        if settled:
            raise
        filings, reaches = [], None
    if not settled:
        day = max(first, reaches + timedelta(days=1)) if reaches else first
        while day <= min(last, today):
            if day.weekday() < 5:
                with suppress(MissingError):  # a holiday, or today before the evening
                    url = f"{_ARCHIVE}/daily-index/{year}/QTR{quarter}/master.{day:%Y%m%d}.idx"
                    filings += client.get(url, read_index)[0]
            day += timedelta(days=1)
    return filings


def read_index(body: IO[bytes]) -> tuple[list[Details], date | None]:
    """The 10-Ks in a master index, and the last day that it covers."""
    header = ""
    while not (line := body.readline(1000).decode("latin-1")).startswith("---"):
        header += line
        if not line or len(header) > 5000:
            break
    if "CIK|Company Name|Form Type" not in header or not line.startswith("---"):
        raise BadAnswerError("the answer is not an index")

    filings, last_row = [], b""
    for raw in body:
        last_row = raw.strip() or last_row
        if b"|10-K" in raw and (row := _ROW.fullmatch(raw.decode("latin-1").strip())) and row[3] in ANNUAL_FORMS:
            day, accession = date.fromisoformat(row[4]), find_accession(row[5])
            filings.append(Details(int(row[1]), row[2], accession=accession, form=row[3], filing_date=day))
    if last_row and not last_row.endswith(b".txt"):
        raise BadAnswerError("the index was cut off")
    with suppress(ValueError, IndexError):
        return filings, parser.parse(re.findall(r"Last Data Received:(.*)", header)[0]).date()
    return filings, None
