"""Dates and numbers, as people and spreadsheets write them in a cell."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from functools import lru_cache

from dateutil import parser

from riskassets.errors import UserError

BLANKS = {"", "-", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none", "\\n"}
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(?:\d{4}|\d\d)\b")


def plain_cell(text: str) -> str:
    """Without wide characters, or the two ways to keep leading zeros."""
    return unicodedata.normalize("NFKC", text).removeprefix("'").removeprefix("=").strip('"')


def whole_number(text: str) -> str:
    """A whole number without what a spreadsheet's number format adds: 320,193 and 320193.0 are 320193."""
    text = re.sub(r"[.,]00?$", "", text)
    return re.sub(r"\D", "", text) if re.fullmatch(r"\d{1,3}([,.'’\s]\d{3})+", text) else text


@lru_cache(maxsize=8192)
def read_date(text: str, day_first: bool) -> date | None:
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


def day_comes_first(column: str, cells: Iterable[tuple[str, str]]) -> bool:
    """Whether 03/02/2024 is in February, as told by the column's other dates. A cell is its place and its text."""
    dates = [(place, found) for place, text in cells if (found := _DAY_AND_MONTH.match(text))]
    day_first = any(int(found[1]) > 12 or found[2] == "." for _, found in dates)
    month_first = any(int(found[3]) > 12 for _, found in dates)
    if day_first == month_first:
        for place, found in dates:
            if int(found[1]) != int(found[3]) and max(int(found[1]), int(found[3])) <= 12:
                raise UserError(
                    f"{place}: {column} {found.string!r} could have the day or the month first; write dates like "
                    "2024-02-16"
                )
    return day_first
