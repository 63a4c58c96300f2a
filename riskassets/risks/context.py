"""Which other sentences a sentence is read with. Training and the pipeline share this definition."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

COUNTED_ROLES = ("caption", "body")
SPANS = ("caption", "previous", "next", "lead_in", "paragraph", "nearby")
NEARBY = 8


def context_spans(sentences: pl.DataFrame) -> NDArray[np.int64]:
    """For each sentence and each of SPANS, the rows [start, end) that it covers: shape (rows, spans, 2).

    `sentences` holds captions and body in order, with `factor` (distinct for each risk factor),
    `paragraph_no`, `role` and `text`. No span leaves its factor, and a missing one is empty.
    """
    row = pl.col("row")
    start, end = row.min().over("factor"), row.max().over("factor") + 1
    paragraph = ("factor", "paragraph_no")
    # A list belongs to the last sentence that ended in a colon, until prose of several sentences resumes.
    opens_list = pl.col("text").str.ends_with(":")
    is_prose = (pl.len().over(paragraph) > 2) & ~opens_list
    last_mark = pl.when(opens_list).then(row).when(is_prose).then(-1).forward_fill().shift().over("factor")
    lead_in = pl.when(is_prose).then(-1).otherwise(last_mark.fill_null(-1))
    bounds = [
        (start, start + (pl.col("role") == "caption").sum().over("factor")),
        (pl.max_horizontal(start, row - 1), row),
        (row + 1, pl.min_horizontal(end, row + 2)),
        (lead_in.clip(0), lead_in + 1),
        (row.min().over(paragraph), row.max().over(paragraph) + 1),
        (pl.max_horizontal(start, row - NEARBY), pl.min_horizontal(end, row + NEARBY + 1)),
    ]
    columns = [
        bound.cast(pl.Int64).alias(f"{i}{side}")
        for i, pair in enumerate(bounds)
        for side, bound in zip("se", pair, strict=True)
    ]
    table = sentences.with_columns(row=pl.int_range(pl.len())).select(columns)
    return table.to_numpy(order="c", writable=True).reshape(len(sentences), len(SPANS), 2)


def no_context(rows: int) -> NDArray[np.int64]:
    """The spans of sentences that are read alone."""
    return np.zeros((rows, len(SPANS), 2), np.int64)


def counted_sentences(sentences: pl.DataFrame) -> pl.DataFrame:
    """The captions and body of a `sentences` table, each with a `factor` that is distinct across filings."""
    counted = sentences.filter(pl.col("role").is_in(COUNTED_ROLES))
    return counted.with_columns(factor=pl.struct("filing_id", "factor_no").rle_id().cast(pl.Int64))
