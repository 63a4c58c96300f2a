"""What a document says of itself: its SEC header, inline XBRL cover tags, cover page and signatures.

Documents are megabytes long, so each fact is found by a byte search and only the text around it is parsed.
"""

import html
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from datetime import date
from statistics import mode

from riskassets.filings.details import Details, fiscal_year_ending, parse_cik, plain_form, plain_ticker
from riskassets.filings.submission import is_submission, read_header

_COVER_TAG = re.compile(
    rb"""dei:(EntityCentralIndexKey|EntityRegistrantName|TradingSymbol
    |DocumentType|DocumentPeriodEndDate|DocumentFiscalYearFocus)["'][^<>]{0,2000}(?<!/)>""",
    re.VERBOSE,
)
_FACT_EDGE = re.compile(rb"<(/?)ix:nonNumeric[^<>]*(?<!/)>", re.IGNORECASE)
_STOCK_TICKER = re.compile(r"(?!NONE$|N-A$|TRUE$|FALSE$)[A-Z]{1,5}(-[A-Z]{1,3})?")  # notes, such as ABC27, are not
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"(?P<day>\d\d?)(?: ?(?:st|nd|rd|th))?"
_DATES = [
    re.compile(spelling, re.IGNORECASE)
    for spelling in (
        rf"\b{_MONTH} ?{_DAY} ?,? ?(?P<year>\d{{4}})",
        rf"\b{_DAY} (?:day of )?{_MONTH},? (?P<year>\d{{4}})",
        r"\b(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)",
        r"\b(?P<month>\d\d?)[/-](?P<day>\d\d?)[/-](?P<year>\d{4}|\d\d\b)",
    )
]
_COVER_BYTES = 60_000
_FACT_BYTES = 8_000
_BYTES_BETWEEN_TAGS = 300_000


def describe(document: bytes, dated: bool = False) -> list[Details]:
    """Details for each registrant; at least one, which may be empty. `dated` says that the filing year is known."""
    on_cover = _read_cover_tags(document) if b"inlineXBRL" in document[:200_000] else []
    on_cover = on_cover or [_read_cover_page(document)]
    registrants = on_cover
    if is_submission(document):
        by_cik = {one.cik: one for one in on_cover}
        registrants = [one.completed_by(by_cik.get(one.cik, on_cover[0])) for one in read_header(document)]
    filing = registrants[0]
    rest = Details(
        fiscal_year=fiscal_year_ending(filing.period_end),
        signed_year=None if dated or filing.filing_year else _signed_year(document, filing.period_end),
        content="filing" if filing.cik or filing.period_end else None,
    )
    return [one.completed_by(rest) for one in registrants]


def _read_cover_tags(document: bytes) -> list[Details]:
    facts: dict[str, list[tuple[bytes, str]]] = defaultdict(list)  # by name: (context, text)
    at = document.find(b"dei:")
    while at >= 0:
        if tag := _COVER_TAG.match(document, at):
            facts[tag[1].decode()].append((_context(document, at), _fact_text(document, tag.end())))
        # Once every tag that all covers have is seen, only more registrants and tickers can follow, and closely.
        complete = len(facts.keys() - {"TradingSymbol"}) == 5
        at = document.find(b"dei:", at + 4, at + _BYTES_BETWEEN_TAGS if complete else None)
    if not facts:
        return []

    main_context, form = next(iter(facts["DocumentType"]), (b"", ""))
    period_end = next((day for _, text in facts["DocumentPeriodEndDate"] for day in _dates(text)), None)
    years = [int(text) for _, text in facts["DocumentFiscalYearFocus"] if re.fullmatch(r"20[0-9]{2}", text)]
    filing = Details(
        form=plain_form(form) or None,
        period_end=period_end,
        # Filers forget to update this tag.
        fiscal_year=next((year for year in years if _could_name(year, period_end)), None),
    )
    # In a joint filing each registrant has a context of its own, and the parent's is the document's.
    names = dict(reversed(facts["EntityRegistrantName"]))
    ciks = sorted(facts["EntityCentralIndexKey"], key=lambda fact: fact[0] != main_context) or [(main_context, "")]
    symbols = (plain_ticker(symbol) for _, text in facts["TradingSymbol"] for symbol in text.split(","))
    tickers = tuple(dict.fromkeys(filter(_STOCK_TICKER.fullmatch, symbols)))
    registrants: dict[int | None, Details] = {}
    for context, text in ciks:
        cik, name = parse_cik(text), names.get(context) or None
        registrants.setdefault(cik, replace(filing, cik=cik, company=name, tickers=() if registrants else tickers))
    return list(registrants.values())


def _context(document: bytes, within_tag: int) -> bytes:
    tag = document[document.rfind(b"<", 0, within_tag) : document.find(b">", within_tag)]
    found = re.search(rb"""(?i)contextRef=["']([^"']*)""", tag)
    return found[1] if found else b""


def _could_name(fiscal_year: int, period_end: date | None) -> bool:
    if period_end is None:
        return True
    return fiscal_year == period_end.year or (fiscal_year == period_end.year - 1 and period_end.month <= 6)


def _fact_text(document: bytes, start: int) -> str:
    """Facts nest: the period's end often wraps the facts for its day and its year."""
    depth = 1
    for edge in _FACT_EDGE.finditer(document, start, start + _FACT_BYTES):
        depth += -1 if edge[1] else 1
        if depth == 0:
            return _text(document[start : edge.start()])
    return ""


def _read_cover_page(document: bytes) -> Details:
    cover = _text(document[:_COVER_BYTES])[:5000]
    # A bare section also speaks of "Form 10-K" and "the fiscal year ended", but not under this title.
    title = re.search(r"(?i)Washington,? ?D\.? ?C.{0,200}?\bFORM ?(10\W?[KQ](?:SB|T)?(?: ?/ ?A)?)", cover)
    if not title:
        return Details()
    period = re.search(r"(?i)\bfor the (?:fiscal )?(?:year|period) ended:? ?(.{0,30})", cover[title.end() :])
    return Details(form=plain_form(title[1]), period_end=next(iter(_dates(period[1])), None) if period else None)


def _signed_year(document: bytes, period_end: date | None) -> int | None:
    """A 10-K is filed within days of its signing, and does not hold its own filing date."""
    end = len(document)
    for _ in range(20):
        end = document.rfind(b"undersigned", 0, end)
        if end < 0:
            break
        block = re.search(r"signed on (?:its|their).{0,1500}", _text(document[max(end - 2000, 0) : end + _COVER_BYTES]))
        days = [day for day in _dates(block[0] if block else "") if period_end is None or day > period_end]
        if days:
            return mode(days).year
    return _shares_counted_in(document, period_end)


def _shares_counted_in(document: bytes, period_end: date | None) -> int | None:
    """The cover counts the shares on "the latest practicable date", days or a few weeks before filing."""
    at = document.find(b"dei:EntityCommonStockSharesOutstanding")
    context = document.find(b' id="%s"' % _context(document, at)) if at >= 0 else -1
    instant = re.search(rb"instant>([^<]+)", document[context : context + 2000]) if context >= 0 else None
    for day in _dates(instant[1].decode("latin-1")) if instant else []:
        if period_end and day > period_end and (day.month, day.day) < (12, 20):
            return day.year
    return None


def _text(markup: bytes) -> str:
    text = re.sub(r"(?i)</(?:p|div|td)>|<br\b[^<>]*>", " ", markup.decode("utf-8", "replace"))
    return " ".join(html.unescape(re.sub(r"<[^<>]*>", "", text)).replace("\u200b", "").split())


def _dates(text: str) -> list[date]:
    days = []
    for spelling in _DATES:
        for found in spelling.finditer(text):
            month = int(found["month"]) if found["month"].isdigit() else _MONTHS.index(found["month"].casefold()) + 1
            year = found["year"] if len(found["year"]) == 4 else f"20{found['year']}"
            with suppress(ValueError):
                days.append(date(int(year), month, int(found["day"])))
    return days
