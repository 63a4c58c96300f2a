"""What is known about a filing, and the usual spelling of each identifier."""

import json
import re
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

FIRST_YEAR = 2006  # Item 1A exists for fiscal years that end after 1 December 2005
ANNUAL_FORMS = ("10-K", "10-K/A", "10-KT", "10-KT/A")
EDGAR_ZONE = ZoneInfo("America/New_York")

_ACCESSION = re.compile(r"(?<!\d)(\d{10})-?(\d\d)-?(\d{6})(?!\d)")
_READERS = {
    "tickers": tuple,
    "filing_date": date.fromisoformat,
    "period_end": date.fromisoformat,
    "accepted_at": datetime.fromisoformat,
}


@dataclass(frozen=True, slots=True)
class Details:
    """One registrant's filing. None is unknown."""

    cik: int | None = None
    company: str | None = None
    tickers: tuple[str, ...] = ()
    sic: int | None = None
    industry: str | None = None
    accession: str | None = None
    form: str | None = None
    filing_date: date | None = None
    signed_year: int | None = None  # stands in for the filing year when nothing better is known
    period_end: date | None = None
    fiscal_year: int | None = None
    accepted_at: datetime | None = None
    content: str | None = None

    @property
    def filing_year(self) -> int | None:
        if self.filing_date:
            return self.filing_date.year
        if self.accession:
            year = int(self.accession[11:13])
            return year + (1900 if year >= 90 else 2000)
        return self.signed_year

    def known(self) -> dict[str, Any]:
        return {name: value for name in self.__slots__ if (value := getattr(self, name))}

    def without_company(self) -> "Details":
        return replace(self, cik=None, company=None, tickers=(), sic=None, industry=None)

    def completed_by(self, other: "Details") -> "Details":
        """These details, with gaps filled from `other`; its company is ignored if that is a different one."""
        if self.cik and other.cik and self.cik != other.cik:
            other = other.without_company()
        tickers = tuple(dict.fromkeys(self.tickers + other.tickers))
        return replace(other, **{**self.known(), "tickers": tickers})


def to_json(details: list[Details]) -> str:
    return json.dumps([one.known() for one in details], default=str)


def from_json(text: str) -> list[Details]:
    return [
        Details(**{name: _READERS[name](value) if name in _READERS else value for name, value in known.items()})  # type: ignore[operator]
        for known in json.loads(text)
    ]


def today() -> date:
    return datetime.now(EDGAR_ZONE).date()


def parse_cik(text: str) -> int | None:
    found = re.fullmatch(r"(?:CIK\W*)?0*([1-9][0-9]{0,9})", text.strip(), re.IGNORECASE)
    return int(found[1]) if found else None


def find_accession(text: str) -> str | None:
    """The last accession number in a text or path, with its dashes."""
    found = _ACCESSION.findall(text)
    return "-".join(found[-1]) if found else None


def plain_ticker(text: str) -> str:
    """As EDGAR spells it: brk.b is BRK-B."""
    return re.sub(r"[./ ]", "-", text.strip().upper())


def plain_form(text: str) -> str:
    """As EDGAR spells it: "Form 10k/a" is 10-K/A."""
    form = re.sub(r"^FORM|\s", "", text.upper())
    found = re.fullmatch(r"10\W?K\W?(T?)(?:405)?\W?(A?)", form)
    return f"10-K{found[1]}{'/A' if found[2] else ''}" if found else form


def fiscal_year_ending(period_end: date | None) -> int | None:
    """None for a year that ends in January or February, which companies name after either calendar year."""
    if period_end is None:
        return None
    if period_end.month == 1 and period_end.day <= 7:  # a year of 52 or 53 weeks that spills over
        return period_end.year - 1
    return period_end.year if period_end.month > 2 else None
