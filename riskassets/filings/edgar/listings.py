"""Which 10-Ks there are. Lists of periods that are over are remembered, so that they are asked for once."""

import json
from datetime import date

from riskassets.filings.catalogue import Catalogue
from riskassets.filings.details import Details, from_json, to_json, today
from riskassets.filings.edgar.client import Client
from riskassets.filings.edgar.downloader import list_reports
from riskassets.filings.edgar.indexes import SETTLED_AFTER, list_quarter, quarter_days
from riskassets.filings.edgar.pages import Report


class Listings:
    def __init__(self, catalogue: Catalogue, client: Client) -> None:
        self._catalogue = catalogue
        self._client = client

    def of_company(self, cik: int, years: list[int], refresh: bool = False) -> list[Report]:
        """With `refresh`, the page of recent filings is read even if every year is remembered."""
        names = {year: f"edgar:{cik}:{year}" for year in years}
        settled = self._settled(list(names.values()))
        reports = [
            Report(from_json(details)[0], url) for answer in settled.values() for details, url in json.loads(answer)
        ]
        unsettled = {year for year in years if names[year] not in settled}
        if unsettled or refresh:
            reports += list_reports(self._client, cik, unsettled)[1]
        reports = [
            report
            for report in {report.details.accession: report for report in reports}.values()
            if report.details.filing_year in names
        ]
        if unsettled or refresh:
            self._catalogue.remember(
                [(name, _version(date(year, 12, 31)), _to_json(reports, year)) for year, name in names.items()]
            )
        return reports

    def of_quarter(self, year: int, quarter: int) -> list[Details]:
        name = f"edgar:{year}:QTR{quarter}"
        if settled := self._settled([name]):
            return from_json(settled[name])
        filings = list_quarter(self._client, year, quarter, today())
        self._catalogue.remember([(name, _version(quarter_days(year, quarter)[1]), to_json(filings))])
        return filings

    def _settled(self, names: list[str]) -> dict[str, str]:
        memos = self._catalogue.recall(names)
        return {name: answer for name, (version, answer) in memos.items() if version == "settled"}


def _version(last_day: date) -> str:
    return "settled" if today() > last_day + SETTLED_AFTER else "open"


def _to_json(reports: list[Report], year: int) -> str:
    return json.dumps([(to_json([one.details]), one.primary_url) for one in reports if one.details.filing_year == year])
