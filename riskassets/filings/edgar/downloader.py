"""The one adapter around sec-edgar-downloader.

The downloader resolves tickers, walks a company's pages of filings, picks the 10-Ks and builds their addresses.
Its requests are sent by our client, which adds what it lacks: time-outs, retries, a limit over all processes, and
errors. Its `Downloader` class is not used, as that swallows errors, writes in place and fetches every exhibit.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

from sec_edgar_downloader import _orchestrator, _sec_gateway, _utils
from sec_edgar_downloader._types import DownloadMetadata

from riskassets.errors import UserError
from riskassets.filings.details import Details, parse_cik, plain_ticker
from riskassets.filings.edgar.client import BadAnswerError, Client
from riskassets.filings.edgar.pages import Report, read_page

_PAGE_MARGIN = timedelta(days=7)  # a page's stated dates can be off by a few days

_answer: ContextVar[Callable[[str], Any] | None] = ContextVar("answer", default=None)
_own_call = _sec_gateway._call_sec


def _call_sec(uri: str, user_agent: str, host: str) -> Any:
    answer = _answer.get()
    return SimpleNamespace(json=lambda: answer(uri)) if answer else _own_call(uri, user_agent, host)


_sec_gateway._call_sec = _call_sec


@contextmanager
def _answering(answer: Callable[[str], Any]) -> Iterator[None]:
    """Answer the downloader's requests in this thread. Anyone else who uses it in this process is left alone."""
    token = _answer.set(answer)
    try:
        yield
    finally:
        _answer.reset(token)


def resolve(client: Client, tickers_or_ciks: list[str]) -> dict[int, str]:
    """Each company's CIK, with the name that it was given by."""
    ciks_by_ticker = {}
    if not all(map(parse_cik, tickers_or_ciks)):
        with _answering(lambda url: client.get(url, _read_tickers)):
            ciks_by_ticker = _orchestrator.get_ticker_to_cik_mapping("")
    resolved, unknown = {}, []
    for given in tickers_or_ciks:
        try:
            key = str(parse_cik(given) or plain_ticker(given))
            resolved[int(_utils.validate_and_convert_ticker_or_cik(key, ciks_by_ticker))] = given
        except ValueError:
            unknown.append(given)
    if unknown:
        raise UserError(f"EDGAR knows no ticker {', '.join(unknown)}; for a company no longer listed, give its CIK")
    return resolved


def list_reports(client: Client, cik: int, years: set[int]) -> tuple[Details, list[Report]]:
    """The company, and its 10-Ks: all of those filed in `years`, and any others on the pages that were read."""
    companies: list[Details] = []
    filings: dict[str, Details] = {}

    @cache
    def answer(url: str) -> Any:
        page = client.get(url, read_page)
        companies.append(page.company)
        filings.update(page.filings)
        if len(companies) > 1:
            return page.columns
        older = [
            {"name": name}
            for name, first, last in page.older
            if years.intersection(range((first - _PAGE_MARGIN).year, (last + _PAGE_MARGIN).year + 1))
        ]
        return {"filings": {"recent": page.columns, "files": older}}

    reports = {}
    with _answering(answer):
        for form in ("10-K", "10-KT"):
            wanted = DownloadMetadata(Path(), form, f"{cik:010}", before=date.max, include_amends=True)
            for found in _orchestrator.aggregate_filings_to_download(wanted, ""):
                details = Details(cik=cik).completed_by(filings[found.accession_number]).completed_by(companies[0])
                primary = None if found.primary_doc_uri.endswith("/") else found.primary_doc_uri
                reports[found.accession_number] = Report(details, primary)
    return companies[0], list(reports.values())


def submission_url(details: Details) -> str:
    return _orchestrator.get_to_download(str(details.cik), str(details.accession), "").raw_filing_uri


def _read_tickers(body: IO[bytes]) -> Any:
    try:
        tickers = json.load(body)
        if {"cik", "ticker"} <= set(tickers["fields"]) and tickers["data"]:
            return tickers
    except (ValueError, KeyError, TypeError):
        pass
    raise BadAnswerError("the answer is not the list of tickers")
