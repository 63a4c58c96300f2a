"""Each filing's nearest neighbours, by the words that it uses more than the other filings of its year do."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskassets.risks.context import COUNTED_ROLES

NEIGHBOURS = 10
VOCABULARY = 12_000  # the words that most filings use
CLOSEST = 8  # how many of a filing's nearest refine its description
FILINGS_PER_CLOSEST = 20  # a small year has too few true peers to refine with
SHARPNESS = 6  # in a blend, a neighbour weighs its cosine to this power
COMMON = 0.08  # of filings: from there on, a word is cheaper in a dense product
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
    cosines = _refined_cosines(_word_weights(described))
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


def _word_weights(described: pl.DataFrame) -> Matrix:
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
    weights = np.zeros((count, len(vocabulary)), np.float32)
    weights[cells["index"], cells["column"]] = cells["weight"]
    return weights


def _refined_cosines(weights: Matrix) -> Matrix:
    cosines = _normalized(_products(weights))
    if not (closest := min(CLOSEST, len(weights) // FILINGS_PER_CLOSEST)):
        return cosines
    _favour_shared_words(weights, _nearest(cosines, closest))
    del cosines
    cosines = _normalized(_products(weights))
    return _blended(cosines, _nearest(cosines, closest))


def _products(weights: Matrix) -> Matrix:
    """`weights @ weights.T`. Most words are of few filings, and cost far less in a sparse matrix."""
    from scipy.sparse import csr_array  # slow to load

    is_common = np.count_nonzero(weights, axis=0) > COMMON * len(weights)
    common, rare = weights.compress(is_common, axis=1), csr_array(weights.compress(~is_common, axis=1))
    products, transposed = common @ common.T, rare.T.tocsr()
    for start in range(0, len(weights), BLOCK):
        products[start : start + BLOCK] += (rare[start : start + BLOCK] @ transposed).toarray()
    return products


def _normalized(products: Matrix) -> Matrix:
    lengths = np.sqrt(products.diagonal()).clip(1e-9)
    products /= lengths
    products /= lengths[:, None]
    return products


def _favour_shared_words(weights: Matrix, nearest: NDArray[np.intp]) -> None:
    """Scales each word by how well its use predicts the neighbours' use: a trade's words do, a house style's do not."""
    for start in range(0, weights.shape[1], BLOCK):
        block = weights[:, start : start + BLOCK]
        own = block - block.mean(0)
        around = sum(own[neighbours] for neighbours in nearest.T) / nearest.shape[1]
        block *= np.sqrt(((own * around).sum(0) / ((own * own).sum(0) + 1)).clip(0))


def _blended(cosines: Matrix, nearest: NDArray[np.intp]) -> Matrix:
    """The cosines of filings blended evenly with their nearest, so that those with common neighbours come closer."""
    shares = np.take_along_axis(cosines, nearest, 1) ** SHARPNESS
    shares /= shares.sum(1, keepdims=True).clip(1e-20)
    blended = np.empty_like(cosines)
    for _side in ("rows", "columns"):
        for row, neighbours in enumerate(nearest):
            blended[row] = cosines[row] + shares[row] @ cosines[neighbours]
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
