"""Deciding which of EDGAR's filings the catalogue lacks, and turning each download into records."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import TypeVar

from riskassets.errors import UserError
from riskassets.filings.catalogue import Arrival, Catalogue
from riskassets.filings.copies import TooLargeError
from riskassets.filings.cover import describe
from riskassets.filings.details import Details, fiscal_year_ending, today
from riskassets.filings.edgar.client import Client, MissingError
from riskassets.filings.edgar.documents import download
from riskassets.filings.edgar.downloader import list_reports, resolve, submission_url
from riskassets.filings.edgar.indexes import SETTLED_AFTER, quarter_days
from riskassets.filings.edgar.listings import Listings
from riskassets.filings.edgar.pages import Report
from riskassets.filings.plan import Plan, Task, in_threads
from riskassets.filings.sources import REMOVED, Source

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


@dataclass(frozen=True, slots=True)
class _Wanted:
    source: Source
    report: Report

    @property
    def origin(self) -> str:
        return f"edgar:{self.report.details.cik}/{self.report.details.accession}"


class Edgar:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._client = Client()
        self._listings = Listings(catalogue, self._client)

    def companies(self, tickers_or_ciks: list[str]) -> list[Source]:
        given = [name.strip() for names in tickers_or_ciks for name in names.split(",") if name.strip()]
        if not given:
            raise UserError("Give at least one ticker or CIK")
        ciks = resolve(self._client, given)
        found = self._ask(lambda cik: list_reports(self._client, cik, set())[0], ciks)
        if unknown := [name for cik, name in ciks.items() if cik not in found]:
            raise UserError(f"EDGAR knows no company {', '.join(unknown)}")
        return [
            Source("company", str(cik), one.company or "company", tickers=one.tickers) for cik, one in found.items()
        ]

    def plan(self, sources: list[Source], year: int | None) -> Plan:
        """For one year or, in a survey, for each source's own."""
        plan = Plan(costly=True, stop=self._client.stop)
        years = {source: [year] if year else source.surveyed_years() for source in sources}
        companies = [source for source in sources if source.kind == "company"]
        listed = self._ask(lambda one: self._listings.of_company(int(one.name), years[one], not year), companies)
        wanted = []
        for source in sources:
            if source.kind == "all-filers":
                wanted += [_Wanted(source, Report(one)) for one in self._all_filers(years[source], plan.problems)]
            elif source not in listed:
                plan.problems.append(f"{source.label}: EDGAR no longer knows the CIK {source.name}")
            elif not listed[source] and not year:
                plan.problems.append(f"{source.label}: EDGAR lists no 10-K of this company in those years")
            else:
                wanted += [_Wanted(source, report) for report in listed[source]]

        known = {origin for origin, state in self._catalogue.known().items() if state.version}
        removed = {
            source.name.removeprefix(REMOVED) for source in self._catalogue.sources() if source.kind == "removed"
        }
        filings: dict[str | None, dict[str, _Wanted]] = defaultdict(dict)  # a joint filing is downloaded once
        for one in wanted:
            details = one.report.details
            if one.origin not in known and removed.isdisjoint([str(details.cik), details.accession]):
                filings[details.accession].setdefault(one.origin, one)
        for registrants in filings.values():
            first, *others = registrants.values()
            if filed := first.report.details.filing_date:
                plan.tasks.append(Task((filed.year,), partial(self._fetch, [first, *others], filed)))
        return plan

    def _all_filers(self, years: list[int], problems: list[str]) -> list[Details]:
        quarters = [(year, n) for year in years for n in range(1, 5) if quarter_days(year, n)[0] <= today()]
        listed = self._ask(lambda quarter: self._listings.of_quarter(*quarter), quarters)
        missing = [f"{year} Q{n}" for year, n in quarters if (year, n) not in listed]
        if missing and not listed:
            raise UserError(f"EDGAR has no index for {', '.join(missing)}; check RISKASSETS_EDGAR_URL")
        problems += [f"EDGAR has no index for {quarter}, so its filings are missing" for quarter in missing]
        return [filing for filings in listed.values() for filing in filings if filing.filing_year in years]

    def _fetch(self, wanted: list[_Wanted], filed: date) -> list[Arrival]:
        reports = [self._completed(one, filed.year) for one in wanted]
        url = reports[0].primary_url or submission_url(reports[0].details)
        name, problem, described = None, None, [Details()]
        try:
            url, document = self._held(reports[0].details) or download(self._client, reports[0])
            name, described = self._catalogue.copies.add(document), describe(document, dated=True)
        except MissingError:
            problem = "EDGAR lists this filing but does not have its document"
        except TooLargeError as error:
            problem = str(error)
        # A new filing can be listed before its document is served.
        version = "final" if name or today() > filed + SETTLED_AFTER else None
        return [
            Arrival(one.source.name, one.origin, one.origin, version, url, [_merged(report, described)], name, problem)
            for one, report in zip(wanted, reports, strict=True)
        ]

    def _completed(self, wanted: _Wanted, year: int) -> Report:
        """An index gives no industry, tickers, times or primary document; the company's own list does."""
        details = wanted.report.details
        if wanted.source.kind == "all-filers" and details.cik:
            with suppress(MissingError):
                for report in self._listings.of_company(details.cik, [year]):
                    if report.details.accession == details.accession:
                        return report
        return wanted.report

    def _held(self, details: Details) -> tuple[str, bytes] | None:
        """A joint filing may be here already, for another registrant."""
        query = """select source_path, document from records
            where year = ? and accession = ? and origin like 'edgar:%' and document is not null"""
        for url, name in self._catalogue.select(query, details.filing_year, details.accession):
            if document := self._catalogue.copies.read(name):
                return url, document
        return None

    def _ask(self, question: Callable[[_Key], _Value], keys: Iterable[_Key]) -> dict[_Key, _Value]:
        """Answers by key, without those for which EDGAR has no file."""
        answers = {}
        keys = list(keys)
        with in_threads([partial(question, key) for key in keys], self._client.stop) as futures:
            for key, future in zip(keys, futures, strict=True):
                with suppress(MissingError):
                    answers[key] = future.result()
        return answers


def _merged(report: Report, described: list[Details]) -> Details:
    listed = report.details
    own = next((one for one in described if one.cik == listed.cik), described[0].without_company())
    # A cover spells preferred shares its own way, so its tickers serve only for a company that EDGAR has none for.
    details = listed.completed_by(replace(own, tickers=()) if listed.tickers else own)
    return details.completed_by(Details(content="filing", fiscal_year=fiscal_year_ending(details.period_end)))
