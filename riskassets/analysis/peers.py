"""Each filing's nearest neighbours, by the words that it uses more than the other filings of its year do."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from riskassets.analysis import NEIGHBOURS
from riskassets.risks.context import COUNTED_ROLES

VOCABULARY = 12_000  # the words that most filings use
CLOSEST = 8  # how many of a filing's nearest refine its description
FILINGS_PER_CLOSEST = 20  # a small year has too few true peers to refine with
SHARPNESS = 6  # in a blend, a neighbour weighs its cosine to this power
SAMPLE = 1000  # filings are enough to tell the words of a trade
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


def _word_weights(described: pl.DataFrame) -> csr_array:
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
    return csr_array((cells["weight"].to_numpy(), (cells["index"], cells["column"])), (count, len(vocabulary)))


def _refined_cosines(weights: csr_array) -> Matrix:
    count = weights.shape[0]
    if not (closest := min(CLOSEST, count // FILINGS_PER_CLOSEST)):
        return _cosines(weights)
    sample = np.linspace(0, count - 1, min(count, SAMPLE)).round().astype(np.intp)
    nearest = _nearest(_cosines(weights, sample), closest, sample)
    cosines = _cosines(weights.multiply(_word_favour(weights, sample, nearest)).tocsr())
    return _blended(cosines, _nearest(cosines, closest))


def _cosines(weights: csr_array, rows: NDArray[np.intp] | slice = slice(None)) -> Matrix:
    """Of some filings with all. Most words are of few filings, and cost far less in a sparse product."""
    units = weights.multiply(1 / np.sqrt(weights.power(2).sum(1)).clip(1e-9)[:, None]).tocsc()
    units.eliminate_zeros()
    is_common = np.diff(units.indptr) > COMMON * units.shape[0]
    common, rare = units[:, is_common].toarray(), units[:, ~is_common]
    cosines, own = common[rows] @ common.T, rare.tocsr()[rows]
    for start in range(0, len(cosines), BLOCK):
        cosines[start : start + BLOCK] += (own[start : start + BLOCK] @ rare.T).toarray()
    return cosines


def _normalized(products: Matrix) -> Matrix:
    lengths = np.sqrt(products.diagonal()).clip(1e-9)
    products /= lengths
    products /= lengths[:, None]
    return products


def _word_favour(weights: csr_array, sample: NDArray[np.intp], nearest: NDArray[np.intp]) -> Matrix:
    """How well each word's use predicts the neighbours' use: a trade's words do, a house style's do not."""
    mean = weights.mean(0)
    own = weights[sample].toarray() - mean
    around = sum(weights[neighbours].toarray() for neighbours in nearest.T) / nearest.shape[1] - mean
    return np.sqrt(((own * around).sum(0) / ((own * own).sum(0) + 1)).clip(0)).astype(np.float32)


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


def _nearest(cosines: Matrix, count: int, own: NDArray[np.intp] | None = None) -> NDArray[np.intp]:
    """For each row, the `count` highest columns but its own (by default, the diagonal); the first among equals."""
    nearest = np.empty((len(cosines), count), np.intp)
    for row, values in enumerate(cosines):
        best = np.flatnonzero(values >= np.partition(values, -count - 1)[-count - 1])
        best = best[best != (row if own is None else own[row])]
        nearest[row] = best[np.argsort(-values[best], kind="stable")[:count]]
    return nearest
