"""Importing prices, and ranking a warehouse's filings by volatility."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from riskassets.errors import UserError, needing_extra
from riskassets.signals.volatility import scoring
from riskassets.signals.volatility.documents import Dictionary, Document
from riskassets.signals.volatility.explaining import explanations
from riskassets.signals.volatility.market import Market
from riskassets.signals.volatility.matching import conflicts, match_companies, with_series
from riskassets.signals.volatility.prices import CANDLE, Prices, read_prices
from riskassets.signals.volatility.ridge import Counts, TfIdf
from riskassets.signals.volatility.walk import Method, walk_forward, with_windows
from riskassets.steps.workers import progress
from riskassets.store.reader import Reader
from riskassets.store.snapshots import write_parquet
from riskassets.store.warehouse import Warehouse

RESULT = "volatility"
SPLIT_LIKE = 1.9  # a day's ratio of prices that is more often a split than a move


def methods(chosen: str) -> dict[str, Method]:
    """The chosen ranker, and those that cost little to compare it with."""
    linear = {"tfidf": Method(TfIdf), "counts": Method(Counts)}
    if chosen != "hive":
        return linear
    with needing_extra("volatility"):
        from riskassets.signals.volatility.hive import Hive
    return {"hive": Method(Hive, yearly=True)} | linear


def import_prices(warehouse: Warehouse, path: Path | None) -> Prices:
    """Keeps a clean copy in the place of the last one. Without a path, gives that copy."""
    if path is None:
        return Prices(saved_prices(warehouse), [])
    filings = _reader(warehouse).filings
    rows, notes = read_prices(path)
    rows = with_series(rows)
    matches = match_companies(filings, rows).values()
    if not (matched := [match.series for match in matches if match.series]):
        first = min(matches, key=lambda match: match.fault != "ambiguous")
        raise UserError(f"{path} matches no company of the warehouse; for one of them, {first.detail}")
    jump = pl.col("adj_close").log().diff().over("series", order_by="date").abs() > np.log(SPLIT_LIKE)
    if len(jumps := rows.filter(pl.col("series").is_in(matched)).filter(jump)):
        notes.append(
            f"{len(jumps):,} prices about halve or double in a day, such as {jumps['series'][0]} on "
            f"{jumps['date'][0]}. If those are splits, give adjusted prices."
        )
    write_parquet(rows, _prices_file(warehouse))
    return Prices(rows, notes)


def saved_prices(warehouse: Warehouse) -> pl.DataFrame:
    try:
        return pl.read_parquet(_prices_file(warehouse), glob=False)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise UserError(f"{warehouse.root} has no prices; run `riskassets signals --prices FILE`") from error


class Corpus:
    """A warehouse's filings, each with its window in these prices, and their documents on request."""

    def __init__(self, warehouse: Warehouse, prices: pl.DataFrame) -> None:
        self.reader, self.dictionary = _reader(warehouse), Dictionary()
        self.market = Market(prices.filter(~pl.col("series").is_in(list(conflicts(prices)))))
        self.filings = with_windows(self.reader.filings, match_companies(self.reader.filings, prices), self.market)
        self._types = warehouse.calibration().table["risk_type"].to_list()

    def load(self, filings: pl.DataFrame) -> dict[str, Document]:
        documents = {}
        for shard in self.reader.shards(filings):
            counts = Counter(shard.read("risk_mentions").select("filing_id", "risk_type").iter_rows())
            for (name,), sentences in shard.read("sentences").group_by("filing_id", maintain_order=True):
                mentions = np.array([counts[name, risk_type] for risk_type in self._types])
                if len((document := self.dictionary.document(sentences, mentions)).words):
                    documents[str(name)] = document
        return documents


def rank(corpus: Corpus, rankers: Mapping[str, Method], chosen: str) -> dict[str, pl.DataFrame]:
    """The volatility tables, by name."""
    parts, scored = defaultdict(list), []
    with progress("Ranking", "filing") as advance:
        for month in walk_forward(corpus.filings, corpus.market, corpus.load, rankers):
            scored.append(scoring.text_scores(month, chosen))
            for table, rows in explanations(month, chosen, corpus.dictionary.words()):
                parts[table].append(rows)
            advance(int((corpus.filings["day"] <= month.filings["day"][-1]).sum()), len(corpus.filings))
    ranks = scoring.ranked(corpus.filings, corpus.market, scored, list(rankers), chosen)
    tables = {"volatility_ranks": ranks, "volatility_rankers": scoring.compared(ranks, list(rankers))}
    return tables | {table: pl.concat(rows) for table, rows in parts.items()}


def rank_and_save(warehouse: Warehouse, chosen: str) -> dict[str, pl.DataFrame]:
    rankers, prices = methods(chosen), saved_prices(warehouse)
    corpus = Corpus(warehouse, prices)
    tables = rank(corpus, rankers, chosen)
    owners = corpus.filings.select("cik", "series").unique()
    tables["prices"] = owners.join(prices.select("series", "date", "adj_close", *CANDLE), "series").sort("cik", "date")
    warehouse.results.save(RESULT, tables, corpus.reader.filings)
    return tables


def _prices_file(warehouse: Warehouse) -> Path:
    return warehouse.root / "prices.parquet"


def _reader(warehouse: Warehouse) -> Reader:
    if (reader := Reader(warehouse)).filings.is_empty():
        raise UserError(f"{warehouse.root} has no risk factors to rank; `riskassets run` reads filings")
    return reader
