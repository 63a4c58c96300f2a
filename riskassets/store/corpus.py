"""The warehouse's sentences as calibration reads them: a sample of the corpus, and those that have verdicts."""

import zlib
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
import polars as pl

from riskassets.risks.context import COUNTED_ROLES, counted_sentences
from riskassets.risks.model import EMBEDDING_SIZE, Embeddings, Model
from riskassets.risks.pool import Pool, with_captions
from riskassets.store.publish import fingerprint
from riskassets.store.snapshots import content_key
from riskassets.store.warehouse import Warehouse

POOL_WORDS = 4_500_000  # about 130,000 sentences
UNEMBEDDED_POOL_WORDS = 1_000_000  # where a new model has to embed them first
_FACTORS = {"cik": pl.Int64, "factor": pl.Int64, "paragraph_no": pl.Int32, "role": pl.String, "text": pl.String}


class Corpus:
    """Embeddings are the stored ones, unless those are of another model."""

    def __init__(self, warehouse: Warehouse, model: Model) -> None:
        self.model = model
        self._years = [(warehouse.year(number), release) for number, release in warehouse.publishable().items()]

    @cached_property
    def filings(self) -> pl.DataFrame:
        """Those with risk factors, in an order that looks random and gives every company a turn before any has two."""
        parts = [year.scan(release, "counted_filings").filter(section_status="found") for year, release in self._years]
        schema = {"filing_id": pl.String, "cik": pl.Int64, "words": pl.Int64}
        filings = pl.concat(parts).select(*schema).collect() if parts else pl.DataFrame(schema=schema)
        lots = pl.Series([zlib.crc32(name.encode()) for name in filings["filing_id"]], dtype=pl.Int64)
        return filings.sort(lots, "filing_id").sort(pl.int_range(pl.len()).over("cik"), maintain_order=True)

    @cached_property
    def pool(self) -> Pool:
        is_stored = all(release.versions["model"] == self.model.version for _, release in self._years)
        before = pl.col("words").cast(pl.Int64).cum_sum() - pl.col("words")
        fitting = POOL_WORDS * EMBEDDING_SIZE // max(len(self.model.probe), EMBEDDING_SIZE)  # in the same memory
        chosen = self.filings.filter(before < (fitting if is_stored else min(fitting, UNEMBEDDED_POOL_WORDS)))
        in_chosen = pl.col("filing_id").is_in(chosen["filing_id"].implode())
        return Pool.read(*self._joined(list(self._factors(in_chosen, lambda _: in_chosen))), self.model)

    def judged(self, verdicts: pl.DataFrame) -> Pool:
        """A row for each verdict: its sentence as it stands in a filing, or else under its caption, or alone."""
        wanted = verdicts.select("text", "caption", "cik").with_row_index("verdict")
        has_text = pl.col("text").is_in(wanted["text"].implode())
        found: set[tuple[int, ...]] = set()

        def first_of_their_kind(sentences: pl.DataFrame) -> pl.Expr:
            """Keeps memory to the number of verdicts, however often filings repeat a sentence."""
            factors = set()
            for factor, *match in _matches(wanted, sentences).select("factor", "verdict", "fit").iter_rows():
                if (key := tuple(match)) not in found:
                    found.add(key)
                    factors.add(factor)
            return pl.col("factor").is_in(list(factors))

        parts = list(self._factors(has_text, first_of_their_kind)) if len(wanted) else []
        located = {verdict for verdict, *_ in found}
        unplaced = _as_factors(wanted.filter(~pl.col("verdict").is_in(list(located))))
        factors, embeddings = self._joined([*parts, (unplaced, None)])
        placed = _matches(wanted, factors).filter(pl.col("stands_for").is_null())
        best = placed.sort("fit", descending=True, maintain_order=True).unique("verdict", keep="first")
        made = factors.with_row_index("row").select("row", verdict="stands_for").drop_nulls()
        rows = pl.concat([best.select("row", "verdict"), made]).unique("verdict", keep="last").sort("verdict")["row"]
        return Pool.read(factors, embeddings, self.model, rows.to_numpy().astype(np.intp))

    def _factors(
        self, worth_reading: pl.Expr, keep: Callable[[pl.DataFrame], pl.Expr]
    ) -> Iterator[tuple[pl.DataFrame, Embeddings | None]]:
        """From each shard that has a row worth reading, the captions and body that `keep` picks."""
        ciks = self.filings.select("filing_id", "cik")
        for year, release in self._years:
            for text, vectors in zip(year.paths(release, "sentences"), year.paths(release, "embeddings"), strict=True):
                shard = pl.scan_parquet(text, glob=False).filter(pl.col("role").is_in(COUNTED_ROLES))
                if shard.filter(worth_reading).head(1).collect().is_empty():
                    continue
                sentences = counted_sentences(shard.collect()).join(ciks, "filing_id", "left", maintain_order="left")
                kept, embeddings = sentences.select(keep(sentences)).to_series(), None
                if not kept.any():
                    continue
                if release.versions["model"] == self.model.version:
                    embeddings = pl.read_parquet(vectors, glob=False)["embedding"].filter(kept).to_numpy()
                yield sentences.filter(kept).select(*_FACTORS).cast(pl.Schema(_FACTORS)), embeddings

    def _joined(self, parts: list[tuple[pl.DataFrame, Embeddings | None]]) -> tuple[pl.DataFrame, Embeddings]:
        parts = parts or [(pl.DataFrame(schema=_FACTORS), None)]
        factors = pl.concat([part.with_columns(part=number) for number, (part, _) in enumerate(parts)], how="diagonal")
        factors = factors.with_columns(factor=pl.struct("part", "factor").rle_id().cast(pl.Int64))
        if "alone" in factors:
            factors = factors.with_columns(pl.col("alone").fill_null(False))
        embedded = [self.model.embed(part["text"].to_list()) if stored is None else stored for part, stored in parts]
        return factors.rechunk(), np.concatenate(embedded).astype(np.int8, copy=False)


_latest: dict[str, Corpus] = {}


def corpus_of(warehouse: Warehouse, model: Model) -> Corpus:
    """The assets of one run share their pool, which takes seconds to read."""
    key = content_key(str(warehouse.root), fingerprint(warehouse), model.version)
    if key not in _latest:
        _latest.clear()
        _latest[key] = Corpus(warehouse, model)
    return _latest[key]


def _matches(verdicts: pl.DataFrame, factors: pl.DataFrame) -> pl.DataFrame:
    """Where each verdict's sentence stands, under its caption if it gives one. It fits best in its own company."""
    sentences = with_captions(factors).with_row_index("row")
    pairs = verdicts.join(sentences, on="text", suffix="_found", maintain_order="left_right")
    caption, found = pl.col("caption"), pl.col("caption_found")
    agrees = (caption == "") | found.str.contains(caption, literal=True)
    return pairs.filter(agrees).with_columns(fit=pl.col("cik").eq_missing(pl.col("cik_found")))


def _as_factors(verdicts: pl.DataFrame) -> pl.DataFrame:
    rows = []
    for number, text, caption, cik in verdicts.iter_rows():
        if has_caption := caption not in ("", text):
            rows.append((cik, number, 0, "caption", caption, False, None))
        rows.append((cik, number, 1, "body" if has_caption else "caption", text, not caption, number))
    return pl.DataFrame(rows, _FACTORS | {"alone": pl.Boolean, "stands_for": pl.UInt32}, orient="row")
