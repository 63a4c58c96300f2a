"""One shard of each asset, from the same filings' stored shards above it. These run in worker processes."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from riskassets.filings import Library
from riskassets.risks.calibration import load_calibration
from riskassets.risks.context import counted_sentences
from riskassets.risks.keywords import keyword_scores, list_embeddings
from riskassets.risks.mentions import describe_factors, find_mentions
from riskassets.risks.model import Embeddings, shipped_model
from riskassets.sections import Section, extract_section
from riskassets.sections.tables import sections_table
from riskassets.store.snapshots import write_parquet

_SENTENCE = ["filing_id", "sentence_no"]


def build(make: Callable[..., pl.DataFrame], inputs: list[Path], output: Path, *settings: Any) -> None:
    write_parquet(make(*(pl.read_parquet(path, glob=False) for path in inputs), *settings), output)


def _matrix(column: pl.Series) -> np.ndarray:
    return column.to_numpy().astype(np.int8, copy=False)


def sections(filings: list[dict[str, Any]], root: Path) -> pl.DataFrame:
    library = Library(root)

    def section(filing: dict[str, Any]) -> Section:
        if filing["document"] is None:
            return Section("failed", filing["problem"], [])
        return extract_section(library.read(filing["document"]), filing["content"])

    table = sections_table((filing["filing_id"], section(filing)) for filing in filings)
    return table.with_columns(input_key=pl.Series([filing["input_key"] for filing in filings], dtype=pl.String))


def embeddings(sentences: pl.DataFrame) -> pl.DataFrame:
    counted = counted_sentences(sentences)
    return counted.select(_SENTENCE).with_columns(
        pl.Series("embedding", shipped_model().embed(counted["text"].to_list()))
    )


@cache
def _lists(calibration: Path) -> Embeddings:
    return list_embeddings(load_calibration(calibration).keyword_lists, shipped_model())


def scores(embeddings: pl.DataFrame, calibration: Path) -> pl.DataFrame:
    matrix = keyword_scores(_matrix(embeddings["embedding"]), _lists(calibration))
    return embeddings.select(_SENTENCE).with_columns(pl.Series("scores", matrix))


def mentions(
    sentences: pl.DataFrame, embeddings: pl.DataFrame, scores: pl.DataFrame, calibration: Path
) -> pl.DataFrame:
    matrices = _matrix(embeddings["embedding"]), _matrix(scores["scores"])
    return find_mentions(sentences, *matrices, load_calibration(calibration), shipped_model())


def factors(
    sentences: pl.DataFrame, embeddings: pl.DataFrame, mentions: pl.DataFrame, calibration: Path
) -> pl.DataFrame:
    matrix = _matrix(embeddings["embedding"])
    return describe_factors(sentences, matrix, mentions, load_calibration(calibration), shipped_model())
