"""riskassets for notebooks and other programs. It needs neither Dagster nor a warehouse.

from riskassets.api import read_filing

filing = read_filing("10-k.htm")
filing.counts.sort("share", descending=True)
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Literal

import polars as pl

from riskassets.risks.calibration import shipped_calibration
from riskassets.risks.classifier import Classifier
from riskassets.risks.context import counted_sentences
from riskassets.risks.counts import count_risks
from riskassets.risks.keywords import keyword_scores
from riskassets.risks.mentions import describe_factors, find_mentions
from riskassets.sections import MAX_DOCUMENT_BYTES, extract_section
from riskassets.sections.tables import sections_table, sentences_table

__all__ = ["Filing", "classify", "read_filing"]


@dataclass(frozen=True)
class Filing:
    """The frames have the columns of the warehouse's tables, less the filing's identity.

    Unless `status` is "found" they are all empty, `counts` included.
    """

    status: str
    status_detail: str | None
    sentences: pl.DataFrame
    risk_factors: pl.DataFrame
    mentions: pl.DataFrame
    counts: pl.DataFrame


def read_filing(document: str | PathLike[str] | bytes, content: Literal["filing", "item_1a"] | None = None) -> Filing:
    """Read a 10-K, a full submission or a plain-text Item 1A, from a path or from its bytes."""
    if not isinstance(document, bytes):
        with Path(document).open("rb") as file:
            document = file.read(MAX_DOCUMENT_BYTES + 1)
    calibration = shipped_calibration()
    section = extract_section(document, content)
    sentences = sentences_table(sections_table([("", section)]))
    embeddings = calibration.model.embed(counted_sentences(sentences)["text"].to_list())
    scores = keyword_scores(embeddings, _classifier().lists)
    mentions = find_mentions(sentences, embeddings, scores, calibration)
    factors = describe_factors(sentences, embeddings, mentions, calibration)
    counts = count_risks(sentences.lazy(), mentions.lazy(), factors.lazy(), calibration).collect()
    frames = (frame.drop("filing_id") for frame in (sentences, factors, mentions, counts))
    return Filing(section.status, section.detail, *frames)


def classify(texts: Iterable[str]) -> pl.DataFrame:
    """A row for each text, read alone: `text`, `risk_types` (likeliest first), `primary_type`, `probabilities`."""
    schema = pl.Schema(
        {
            "text": pl.String(),
            "risk_types": pl.List(pl.String),
            "primary_type": pl.String(),
            "probabilities": pl.List(pl.Float64),
        }
    )
    return pl.DataFrame(_classifier()([texts] if isinstance(texts, str) else list(texts)), schema)


@cache
def _classifier() -> Classifier:
    return Classifier(shipped_calibration())
