"""Each filing's score and percentile, and how well every ranker did."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.stats import rankdata

from riskassets.signals.volatility.documents import Numbers
from riskassets.signals.volatility.market import Market
from riskassets.signals.volatility.walk import PAST_YEAR, Month

TEXT_WEIGHT, UNSEEN_TEXT_WEIGHT = 0.4, 0.1  # text says far less of a company that training did not see
FEWEST_TO_JUDGE = 10
RESAMPLES = 1000


def text_scores(month: Month, chosen: str) -> pl.DataFrame:
    """A column for each ranker, and what the chosen one was trained on."""
    documents, trained = month.documents_of(month.filings), month.rankers[chosen]
    return month.filings.select(
        "filing_id",
        *(pl.Series(name, other.ranker.scores(documents), pl.Float64) for name, other in month.rankers.items()),
        trained_before=trained.before,
        trained_on=len(trained.training),
        seen_in_training=pl.col("cik").is_in(trained.training["cik"].implode()),
    )


def ranked(
    filings: pl.DataFrame, market: Market, scored: list[pl.DataFrame], rankers: Sequence[str], chosen: str
) -> pl.DataFrame:
    """The rows of `volatility_ranks`, with a column for each ranker. `scored` holds each month's `text_scores`."""
    training = {"trained_before": pl.Date, "trained_on": pl.Int32, "seen_in_training": pl.Boolean}
    none = pl.DataFrame(schema={"filing_id": pl.String} | dict.fromkeys(rankers, pl.Float64) | training)
    forecasts: dict[str, float] = {}
    for _, group in filings.drop_nulls("series").group_by("day"):
        forecasts |= zip(group["filing_id"], market.forecasts(group["series"].to_list(), group["day"][0]), strict=True)
    text, price = pl.col("text_score"), pl.col("price_score")
    weight = pl.when("seen_in_training").then(TEXT_WEIGHT).otherwise(UNSEEN_TEXT_WEIGHT)
    ranks = (
        filings.join(pl.concat([none, *scored], how="diagonal_relaxed"), "filing_id", "left", maintain_order="left")
        .with_columns(price_score=np.array([forecasts.get(name, np.nan) for name in filings["filing_id"]]))
        .with_columns(price.fill_nan(None).round(5), text_score=pl.col(chosen).round(5), ranker=pl.lit(chosen))
        .with_columns(score=pl.coalesce(weight * text + (1 - weight) * price, text, price).round(5))
        .with_columns(out_of_sample=pl.col("score").is_not_null())
    )
    return ranks.hstack(_percentiles(ranks))


def _percentiles(ranks: pl.DataFrame) -> pl.DataFrame:
    """Among the scores of the year up to its own day. Later ones rest on later prices."""
    days, scores = ranks["day"].to_numpy(), ranks["score"].to_numpy()
    starts, ends = (np.searchsorted(days, at, "right") for at in (days - np.timedelta64(PAST_YEAR), days))
    rows: list[tuple] = []
    for score, start, end in zip(scores, starts, ends, strict=True):
        among = scores[start:end][np.isfinite(scores[start:end])]
        rows.append((None, None) if np.isnan(score) else (50 * (1 + np.sign(score - among).mean()), len(among)))
    return pl.DataFrame(rows, {"percentile": pl.Float64, "ranked_among": pl.Int32}, orient="row")


def spearman(scores: Numbers, outcomes: Numbers) -> tuple[float, float, float]:
    """The correlation of ranks, and its 95% interval over resampled filings. A constant score has 0."""
    count = len(scores)
    samples = np.vstack([np.arange(count), np.random.default_rng(0).integers(count, size=(RESAMPLES, count))])
    first, second = (rankdata(values[samples], axis=1) - (count + 1) / 2 for values in (scores, outcomes))
    found = (first * second).sum(1) / np.sqrt((first**2).sum(1) * (second**2).sum(1)).clip(1e-9)
    low, high = np.percentile(found[1:], [2.5, 97.5])
    return found[0], low, high


def compared(ranks: pl.DataFrame, rankers: Sequence[str]) -> pl.DataFrame:
    """The rows of `volatility_rankers`. In a year, all are judged on the same filings."""
    rows = []
    for (year,), filings in ranks.drop_nulls("realized_volatility").group_by("filing_year", maintain_order=True):
        names = [name for name in ("score", *rankers, "price_score", "trailing_volatility") if filings[name].count()]
        common = filings.drop_nulls(names)
        for companies, among in (("all", common), ("unseen", common.filter(~pl.col("seen_in_training")))):
            for name in names if len(among) >= FEWEST_TO_JUDGE else ():
                figures = spearman(among[name].to_numpy(), among["realized_volatility"].to_numpy())
                rows.append((year, companies, name, len(among), *figures))
    keys = {"filing_year": pl.Int32, "companies": pl.String, "ranker": pl.String, "filings": pl.Int32}
    return pl.DataFrame(rows, keys | dict.fromkeys(("spearman", "low", "high"), pl.Float64), orient="row")
