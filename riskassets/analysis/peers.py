"""Each filing's nearest neighbours, by the words that it uses more than the other filings of its year do."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskassets.risks.context import COUNTED_ROLES

NEIGHBOURS = 10
VOCABULARY = 12_000  # the words that most filings use
SMOOTHED_OVER, SMOOTHING = 8, 1.5  # how many of its nearest a filing is blended with, and their weight beside its own
FILINGS_PER_BLENDED = 20  # a small year has too few true peers to blend with
BLOCK = 1000

Matrix = NDArray[np.float32]


def describe_filings(sentences: pl.DataFrame) -> pl.DataFrame:
    """A row for each filing, with its `words` and their `counts`.

    A word counts 1.5 at the start of a section and 0.5 at its end: the risks of the trade come before the general ones.
    """
    place = pl.col("sentence_no") / pl.max("sentence_no").over("filing_id")
    words = sentences.filter(pl.col("role").is_in(COUNTED_ROLES)).select(
        pl.col("filing_id").cast(pl.Categorical),
        hundredths=(150 - 100 * place).cast(pl.Int32),  # whole numbers add up the same in any order
        words=pl.col("text").str.to_lowercase().str.replace_all(r"[^a-z ]+", " ").str.split(" "),
    )
    totals = words.explode("words").group_by("filing_id", "words").agg(counts=pl.sum("hundredths") / 100)
    is_word = pl.col("words").str.len_bytes() > 2
    described = totals.group_by("filing_id").agg(
        pl.col("words").filter(is_word), pl.col("counts").cast(pl.Float32).filter(is_word)
    )
    return described.cast({"filing_id": pl.String})


def nearest_filings(described: pl.DataFrame) -> pl.DataFrame:
    """The rows of `similar_filings` among one year's `describe_filings`."""
    described = described.sort("filing_id")
    ids, count = described["filing_id"], len(described)
    cosines = _cosines(described)
    if blended := min(SMOOTHED_OVER, count // FILINGS_PER_BLENDED):
        cosines = _blended(cosines, _nearest(cosines, blended))
    nearest = _nearest(cosines, min(NEIGHBOURS, max(count - 1, 0)))
    own, ranks = (places.ravel() for places in np.indices(nearest.shape))
    return pl.DataFrame(
        {
            "filing_id": ids[own],
            "rank": (ranks + 1).astype(np.int32),
            "similar_filing_id": ids[nearest.ravel()],
            "similarity": cosines[own, nearest.ravel()].astype(float).round(4).clip(0, 1),
        }
    )


def _cosines(described: pl.DataFrame) -> Matrix:
    """A word weighs the log of its count over the count expected of a filing so long; nothing if that is below 1."""
    count, counts = len(described), pl.col("counts")
    uses = described.select("words", "counts", length=counts.list.sum()).with_row_index().explode("words", "counts")
    vocabulary = (
        uses.drop_nulls()
        .group_by("words")
        .agg(pl.len(), rate=(counts.cast(pl.Float64) / pl.col("length")).sum() / (count + 1))
        .filter(pl.col("len") > 1)
        .sort("len", "words", descending=True)
        .head(VOCABULARY)
        .with_row_index("column")
    )
    weight = ((counts + 1) / (pl.col("rate") * pl.col("length") + 1)).log().cast(pl.Float32)
    cells = uses.join(vocabulary, on="words").select("index", "column", weight=weight).filter(pl.col("weight") > 0)
    products = np.zeros((count, count), np.float32)
    for start in range(0, len(vocabulary), BLOCK):
        rows, columns, weights = (c.to_numpy() for c in cells.filter(pl.col("column") // BLOCK == start // BLOCK))
        block = np.zeros((count, BLOCK), np.float32)
        block[rows, columns - start] = weights
        products += block @ block.T
    return _normalized(products)


def _normalized(products: Matrix) -> Matrix:
    lengths = np.sqrt(products.diagonal()).clip(1e-9)
    products /= lengths
    products /= lengths[:, None]
    return products


def _blended(cosines: Matrix, nearest: NDArray[np.intp]) -> Matrix:
    """The cosines of filings blended with their nearest, so that those with common neighbours come closer."""
    for _side in ("rows", "columns"):
        blended = cosines * np.float32(nearest.shape[1] / SMOOTHING)
        for neighbours in nearest.T:
            blended += cosines[neighbours]
        np.copyto(cosines, blended.T)
    return _normalized(cosines)


def _nearest(cosines: Matrix, count: int) -> NDArray[np.intp]:
    """For each row, the `count` other columns that are highest; the first among equals."""
    nearest = np.empty((len(cosines), count), np.intp)
    for row, values in enumerate(cosines):
        best = np.flatnonzero(values >= np.partition(values, -count - 1)[-count - 1])
        best = best[best != row]
        nearest[row] = best[np.argsort(-values[best], kind="stable")[:count]]
    return nearest
