"""Which prices are whose. Where that is in doubt, a company gets none."""

from collections import defaultdict
from typing import NamedTuple

import polars as pl


class Match(NamedTuple):
    series: str | None
    fault: str | None = None  # unmatched or ambiguous
    detail: str | None = None


def with_series(prices: pl.DataFrame) -> pl.DataFrame:
    """Names each row's series. A CIK's tickers are one series, unless they share days, as classes of shares do."""
    has_classes = (pl.col("ticker").n_unique().over("cik", "date") > 1).any().over("cik")
    by_cik = pl.concat_str(pl.lit("CIK"), "cik", pl.when(has_classes).then("ticker"), separator=" ", ignore_nulls=True)
    return prices.with_columns(series=pl.when(pl.col("cik").is_null()).then("ticker").otherwise(by_cik))


def conflicts(prices: pl.DataFrame) -> dict[str, str]:
    """The series that have two prices for a day, each with the first such day."""
    repeated = prices.filter(pl.len().over("series", "date") > 1)
    return dict(repeated.group_by("series").agg(pl.min("date").cast(pl.String)).iter_rows())


def match_companies(filings: pl.DataFrame, prices: pl.DataFrame) -> dict[int, Match]:
    """By CIK where the prices give it, and otherwise by ticker. `filings` are in order of year."""
    tickers: dict[int, list[str]] = defaultdict(list)  # the main one first
    claims: dict[str, set[int]] = defaultdict(set)
    first_year = prices["date"].dt.year().min()
    for cik, year, own in filings.select("cik", "filing_year", pl.col("tickers").fill_null([])).iter_rows():
        tickers[cik] = list(dict.fromkeys([*own, *tickers[cik]]))
        for ticker in own if year >= first_year else ():  # an older filing's ticker may since have been reused
            claims[ticker].add(cik)
    listed: dict[int | str, dict[str, str | None]] = defaultdict(dict)
    for series, cik, ticker in prices.select("series", "cik", "ticker").unique(maintain_order=True).iter_rows():
        listed[cik or ticker][series] = ticker
    doubled = conflicts(prices)

    def match(cik: int, own: list[str]) -> Match:
        found = listed.get(cik) or {ticker: ticker for ticker in own if ticker in listed}
        if not found:
            return Match(None, "unmatched", f"no prices for {', '.join(own) or 'its CIK, and no ticker is known'}")
        series, *others = [series for series, ticker in found.items() if ticker in own[:1]] or found
        if others:
            return Match(None, "ambiguous", f"its prices could be those of {' or '.join(found)}")
        if rivals := sorted(claims[series] - {cik}):
            return Match(None, "ambiguous", f"{series} is also the ticker of CIK {rivals[0]}; give the prices a cik")
        if series in doubled:
            return Match(None, "ambiguous", f"{series} has two prices for {doubled[series]}")
        return Match(series)

    return {cik: match(cik, own) for cik, own in tickers.items()}
