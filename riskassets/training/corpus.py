"""The sentences of a corpus of filings, for training."""

import csv
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from riskassets.risks.context import counted_sentences
from riskassets.sections import extract_section
from riskassets.sections.tables import sections_table, sentences_table
from riskassets.training.labels import sentence_hash


def read_corpus(corpus: Path) -> pl.DataFrame:
    """Captions and body of every filing in the corpus's manifests. `filing_id` is its path within the corpus."""
    parts = []
    for manifest in sorted(corpus.glob("*/manifest.csv")):
        for row in csv.DictReader(manifest.read_text().splitlines()):
            section = extract_section((manifest.parent / row["path"]).read_bytes(), row["content"])
            sentences = sentences_table(sections_table([(f"{manifest.parent.name}/{row['path']}", section)]))
            year = row["filing_date"][:4] or "20" + row["accession"].split("-")[1]
            parts.append(sentences.with_columns(cik=pl.lit(int(row["cik"]), pl.Int64), filing_year=int(year)))
    sentences = counted_sentences(pl.concat(parts, rechunk=True))
    return sentences.with_columns(hash=pl.Series([sentence_hash(text) for text in sentences["text"]]))


def novel_factors(sentences: pl.DataFrame, seen: Iterable[str], share: float) -> pl.DataFrame:
    """Risk factors with a `share` of sentences that are neither `seen` nor in an earlier factor."""
    seen, kept = set(seen), []
    for factor, hashes in sentences.group_by("factor", maintain_order=True).agg("hash").iter_rows():
        if len(set(hashes) - seen) >= share * len(hashes):
            kept.append(factor)
            seen.update(hashes)
    return sentences.filter(pl.col("factor").is_in(kept))


def with_added_labels(sentences: pl.DataFrame, added: pl.DataFrame) -> pl.DataFrame:
    """The sentences that `added` labels, each in the risk factor where most of its neighbours are labelled too."""
    labelled = sentences.drop("types", "primary_type").join(added, on=["cik", "hash"], maintain_order="left")
    fullest_first = labelled.sort(-pl.len().over("factor").cast(pl.Int64), maintain_order=True)
    return novel_factors(fullest_first, seen=(), share=0.5)
