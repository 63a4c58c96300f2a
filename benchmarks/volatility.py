"""Judges the volatility rankers on one year's filings, walking forward as `riskassets signals` does.

usage: python benchmarks/volatility.py WAREHOUSE PRICES [--year 2024] [--hive]

It changes nothing in the warehouse. All settings were chosen on the filings of 2021 to 2023. Beside the product's
comparison, it gives:

- own window: TF-IDF that learns only each filing's own 252 days, and none of the company's later ones;
- held out: TF-IDF with a fifth of the companies at a time kept out of training, since few are unseen by chance.
"""

import argparse
import resource
import time
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from riskassets.signals.volatility import scoring
from riskassets.signals.volatility.market import Market
from riskassets.signals.volatility.matching import with_series
from riskassets.signals.volatility.prices import read_prices
from riskassets.signals.volatility.walk import walk_forward
from riskassets.steps.volatility import Corpus, methods
from riskassets.store.warehouse import Warehouse

FOLDS = 5


class OwnWindows:
    """Stands in for the market, with each filing's realized volatility, against its year's, as its label."""

    def __init__(self, market: Market) -> None:
        self.market = market

    def since(self, series: Sequence[str], filed: Sequence[date], _before: date) -> np.ndarray:
        realized = [self.market.realized(*filing).volatility for filing in zip(series, filed, strict=True)]
        rows = pl.DataFrame({"log": np.log(realized), "year": [day.year for day in filed]})
        return rows.select(pl.col("log") - pl.mean("log").over("year")).to_series().to_numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("warehouse", type=Path)
    parser.add_argument("prices", type=Path)
    parser.add_argument("--year", type=int, default=2024)
    parser.add_argument("--hive", action="store_true")
    options, started = parser.parse_args(), time.monotonic()
    corpus = Corpus(Warehouse(options.warehouse), with_series(read_prices(options.prices).rows))
    filings = corpus.filings.filter(pl.col("filing_year") <= options.year, window_status="complete")
    documents, rankers = corpus.load(filings), methods("hive" if options.hive else "tfidf")

    def scored(filings: pl.DataFrame, market: Market | OwnWindows, *names: str) -> list[pl.DataFrame]:
        chosen = {name: rankers[name] for name in names}
        months = walk_forward(filings, market, lambda _: documents, chosen, options.year)
        return [scoring.text_scores(month, "tfidf") for month in months]

    ranks = scoring.ranked(filings, corpus.market, scored(filings, corpus.market, *rankers), [*rankers], "tfidf")
    held_out = []
    for fold in range(FOLDS):
        is_held = pl.col("cik") % FOLDS == fold
        rest = filings.with_columns(window_end=pl.when(~is_held).then("window_end"))
        held_out.append(pl.concat(scored(rest, corpus.market, "tfidf")).join(filings.filter(is_held), "filing_id"))
    others = {"tfidf, own window": scored(filings, OwnWindows(corpus.market), "tfidf"), "tfidf, held out": held_out}
    for name, parts in others.items():
        ranks = ranks.join(pl.concat(parts).select("filing_id", pl.col("tfidf").alias(name)), "filing_id")
    for _, companies, name, count, value, low, high in scoring.compared(ranks, [*rankers, *others]).iter_rows():
        print(f"{companies:<7}{count:>4} filings  {name:<20}{value:.3f} ({low:.2f} to {high:.2f})")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{time.monotonic() - started:.0f} s, {time.process_time():.0f} s of CPU time, {peak:.1f} GB")


if __name__ == "__main__":
    main()
