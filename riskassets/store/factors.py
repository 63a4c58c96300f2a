"""The warehouse's risk factors as discovery reads them: their text, and embeddings made of their sentences'."""

from functools import partial

import numpy as np
import polars as pl

from riskassets.discovery.texts import Texts, Vectors, unit
from riskassets.errors import UserError
from riskassets.risks.context import counted_sentences
from riskassets.store.reader import Reader
from riskassets.store.warehouse import Warehouse

CAPTION_WEIGHT = 0.5  # against the mean of all of a factor's sentences
_TEXT_ID = pl.format("{}:{}", "filing_id", "factor_no").alias("text_id")
_IS_CAPTION = pl.col("role") == "caption"


def risk_factor_texts(warehouse: Warehouse, first_year: int | None = None, last_year: int | None = None) -> Texts:
    """Those of counted filings, in the order of their ids, whichever shards they are in."""
    reader = Reader(warehouse)
    filings = reader.filings.filter(pl.col("filing_year").is_between(first_year or 0, last_year or 9999))
    parts = [_factors(shard.read("sentences")) for shard in reader.shards(filings)]
    if not sum(map(len, parts)):
        where = " in those years" if first_year or last_year else ""
        raise UserError(f"{warehouse.root} has no risk factors{where}; `riskassets run` reads some, or give --texts")
    table = pl.concat(parts).join(filings.select("filing_id", "cik", "filing_year", "input_key"), "filing_id")
    return Texts(table.sort("filing_id", "factor_no"), "the warehouse", reader.model(), partial(_embeddings, reader))


def _factors(sentences: pl.DataFrame) -> pl.DataFrame:
    gap = pl.when(pl.col("paragraph_no").diff() != 0).then(pl.lit("\n")).otherwise(pl.lit(" "))
    spaced = counted_sentences(sentences).drop_nulls("factor_no").with_columns(text=gap + pl.col("text"))
    joined = spaced.group_by("filing_id", "factor_no").agg(
        caption=pl.col("text").filter(_IS_CAPTION).str.join(), text=pl.col("text").str.join()
    )
    return joined.with_columns(_TEXT_ID, pl.col("caption", "text").str.strip_chars())


def _embeddings(reader: Reader, wanted: pl.DataFrame) -> Vectors:
    places = wanted.select("text_id").with_row_index("place")
    share = _IS_CAPTION / _IS_CAPTION.sum().over("place").clip(1)
    found, vectors = [], []
    for shard in reader.shards(reader.filings.join(wanted, "filing_id", "semi", maintain_order="left")):
        sentences = shard.embedded().with_columns(_TEXT_ID).join(places, "text_id").sort("place", "sentence_no")
        weights = sentences.select(CAPTION_WEIGHT * share + 1 / pl.len().over("place")).to_numpy().astype(np.float32)
        place, starts = np.unique(sentences["place"], return_index=True)
        found.append(place)
        vectors.append(unit(np.add.reduceat(sentences["embedding"].to_numpy() * weights, starts)))
    return np.concatenate(vectors)[np.concatenate(found).argsort()]
