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
from riskassets.risks.model import Embeddings
from riskassets.sections import Section, extract_section
from riskassets.sections.tables import sections_table
from riskassets.steps.reuse import Embedded, embed_reusing
from riskassets.store.snapshots import read_parquet, write_parquet

_SENTENCE = ["filing_id", "sentence_no"]


def build(make: Callable[..., pl.DataFrame], inputs: list[Path], output: Path, *settings: Any) -> None:
    write_parquet(make(*(read_parquet(path) for path in inputs), *settings), output)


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


def embeddings(sentences: pl.DataFrame, calibration: Path, elsewhere: list[Embedded]) -> pl.DataFrame:
    counted, model = counted_sentences(sentences), load_calibration(calibration).model
    return counted.select(_SENTENCE).with_columns(
        pl.Series("embedding", embed_reusing(counted["text"], model, elsewhere))
    )


@cache
def _lists(calibration: Path) -> Embeddings:
    loaded = load_calibration(calibration)
    return list_embeddings(loaded.keyword_lists, loaded.model)


def scores(embeddings: pl.DataFrame, calibration: Path) -> pl.DataFrame:
    matrix = keyword_scores(_matrix(embeddings["embedding"]), _lists(calibration))
    return embeddings.select(_SENTENCE).with_columns(pl.Series("scores", matrix))


def mentions(
    sentences: pl.DataFrame, embeddings: pl.DataFrame, scores: pl.DataFrame, calibration: Path
) -> pl.DataFrame:
    matrices = _matrix(embeddings["embedding"]), _matrix(scores["scores"])
    return find_mentions(sentences, *matrices, load_calibration(calibration))


def factors(
    sentences: pl.DataFrame, embeddings: pl.DataFrame, mentions: pl.DataFrame, calibration: Path
) -> pl.DataFrame:
    return describe_factors(sentences, _matrix(embeddings["embedding"]), mentions, load_calibration(calibration))
