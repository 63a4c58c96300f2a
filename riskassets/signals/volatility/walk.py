"""Walking forward: a month's filings are scored by rankers that were trained on what was known before it began."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl

from riskassets.signals.volatility.documents import Document, Fit, Ranker
from riskassets.signals.volatility.market import Market
from riskassets.signals.volatility.matching import Match

FEWEST_TRAINING = 10
MOST_TRAINING = 6000  # the latest filings
PAST_YEAR = timedelta(365)
_WINDOWS = {
    "series": pl.String,
    "window_status": pl.String,
    "window_detail": pl.String,
    "window_end": pl.Date,
    "realized_volatility": pl.Float64,
    "trailing_volatility": pl.Float64,
}

Load = Callable[[pl.DataFrame], dict[str, Document]]  # of these filings, those that have words


@dataclass(frozen=True)
class Method:
    fit: Fit
    yearly: bool = False  # too slow for every month: trained each January, and when the training filings have doubled


@dataclass(frozen=True)
class Trained:
    ranker: Ranker
    before: date
    training: pl.DataFrame


@dataclass(frozen=True)
class Month:
    filings: pl.DataFrame
    recent: pl.DataFrame  # those, and the filings of the year before
    documents: dict[str, Document]
    rankers: dict[str, Trained]

    def documents_of(self, filings: pl.DataFrame) -> list[Document]:
        return [self.documents[name] for name in filings["filing_id"]]


def with_windows(filings: pl.DataFrame, matches: Mapping[int, Match], market: Market) -> pl.DataFrame:
    """Adds `day`, and each filing's window. One without a date has no window, and the earliest day that it could."""
    new_year, closed = pl.date("filing_year", 1, 1), pl.col("period_end")
    earliest = pl.when(closed.dt.year() == pl.col("filing_year")).then(closed).otherwise(new_year)
    filings = filings.with_columns(day=pl.coalesce("filing_date", earliest)).sort("day", "filing_id")

    def window(cik: int, filed: date | None, day: date) -> tuple:
        series, fault, detail = matches[cik]
        if series is None:
            return None, fault, detail, None, None, None
        trailing = market.trailing(series, day)
        if filed is None:
            return series, "undated", f"its filing date is unknown, so it is scored as of {day}", None, None, trailing
        realized, last_day, gap = market.realized(series, filed)
        return series, "incomplete" if gap else "complete", gap, last_day, realized, trailing

    rows = [window(*row) for row in filings.select("cik", "filing_date", "day").iter_rows()]
    return filings.hstack(pl.DataFrame(rows, pl.Schema(_WINDOWS), orient="row"))


def walk_forward(
    filings: pl.DataFrame, market: Market, load: Load, methods: Mapping[str, Method], from_year: int = 0
) -> Iterator[Month]:
    """The months that have enough to train on. Only the documents that a month needs are held."""
    documents: dict[str, Document] = {}
    rankers: dict[str, Trained] = {}
    for first_day in filings.filter(pl.col("filing_year") >= from_year)["day"].dt.month_start().unique().sort():
        training = filings.filter(pl.col("window_end") < first_day).tail(MOST_TRAINING)
        labels = market.since(training["series"].to_list(), training["day"].to_list(), first_day)
        training = training.with_columns(label=labels).drop_nans("label")
        if len(training) < FEWEST_TRAINING:
            continue
        recent = filings.filter(pl.col("day").dt.month_start() <= first_day, pl.col("day") >= first_day - PAST_YEAR)
        needed = {*training["filing_id"], *recent["filing_id"]}
        documents = {name: document for name, document in documents.items() if name in needed}
        documents |= load(filings.filter(pl.col("filing_id").is_in(list(needed - documents.keys()))))
        training, recent = (rows.filter(pl.col("filing_id").is_in(list(documents))) for rows in (training, recent))
        month = Month(recent.filter(pl.col("day") >= first_day), recent, documents, dict(rankers))
        if len(training) < FEWEST_TRAINING or month.filings.is_empty():
            continue
        for name, method in methods.items():
            last = rankers.get(name) if method.yearly else None
            if not last or last.before.year < first_day.year or len(training) >= 2 * len(last.training):
                ranker = method.fit(month.documents_of(training), training["label"].to_numpy())
                rankers[name] = month.rankers[name] = Trained(ranker, first_day, training)
        yield month
