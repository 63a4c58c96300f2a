"""What a ranker can show of a month's filings: their top words, their sentences' weights and their neighbours."""

from collections.abc import Iterator
from itertools import islice
from typing import cast

import numpy as np
import polars as pl

from riskassets.discovery.words import STOP_WORDS
from riskassets.signals.volatility.documents import ExplainingRanker
from riskassets.signals.volatility.walk import PAST_YEAR, Month

TOP_WORDS = 15
NEIGHBOURS = 5


def explanations(month: Month, name: str, dictionary: list[str]) -> Iterator[tuple[str, pl.DataFrame]]:
    """Parts of tables, each with its table's name."""
    ranker = cast(ExplainingRanker, month.rankers[name].ranker)
    documents = month.documents_of(month.filings)
    words, sentences = [], []
    for filing_id, document in zip(month.filings["filing_id"], documents, strict=True):
        weights = ranker.weights(document)
        order = np.argsort(-weights.words, kind="stable")
        ranked = ((dictionary[document.bag[0][place]], weights.words[place]) for place in order)
        top = islice(((word, weight) for word, weight in ranked if weight > 0 and word not in STOP_WORDS), TOP_WORDS)
        words += [(filing_id, rank, *weighed) for rank, weighed in enumerate(top, 1)]
        columns = {"filing_id": filing_id, "sentence_no": document.sentence_nos, "weight": weights.sentences}
        sentences.append(pl.DataFrame(columns, schema_overrides={"weight": pl.Float32}))
    yield "volatility_words", _table(words, word=pl.String, weight=pl.Float32)
    yield "volatility_sentences", pl.concat(sentences).rechunk()
    yield "volatility_neighbours", _neighbours(month, ranker)


def _neighbours(month: Month, ranker: ExplainingRanker) -> pl.DataFrame:
    """Among other companies' filings of the year up to its own day, all in one ranker's vectors."""
    ids, ciks, days = (month.recent[column].to_numpy() for column in ("filing_id", "cik", "day"))
    vectors, rows = ranker.vectors(month.documents_of(month.recent)), []
    for own in range(len(month.recent) - len(month.filings), len(month.recent)):
        cosines = vectors @ vectors[[own]].toarray()[0]
        others = np.flatnonzero(
            (ciks != ciks[own]) & (days <= days[own]) & (days > days[own] - np.timedelta64(PAST_YEAR))
        )
        ranked = others[np.argsort(-cosines[others], kind="stable")]
        nearest = ranked[np.sort(np.unique(ciks[ranked], return_index=True)[1])[:NEIGHBOURS]]  # one of each company
        rows += [(ids[own], rank, ids[other], cosines[other].clip(-1, 1)) for rank, other in enumerate(nearest, 1)]
    return _table(rows, similar_filing_id=pl.String, similarity=pl.Float32)


def _table(rows: list, **columns: type[pl.DataType]) -> pl.DataFrame:
    return pl.DataFrame(rows, pl.Schema({"filing_id": pl.String, "rank": pl.Int32} | columns), orient="row")
