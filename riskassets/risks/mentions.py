"""Which sentences mention which risk types, and the type that each risk factor is filed under."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskassets.risks.calibration import Calibration, own_logits
from riskassets.risks.context import context_spans, counted_sentences
from riskassets.risks.keywords import SCORE_SCALE, KeywordScores
from riskassets.risks.model import Embeddings

FACTOR = ["filing_id", "factor_no"]
CAPTION_VOTES = 5  # what a caption's mention counts for in filing a factor, where the model cannot choose
STRENGTH_WEIGHT = 2.0  # of how much a factor mentions a type, beside the model's logit; chosen on held-out companies


def find_mentions(
    sentences: pl.DataFrame, embeddings: Embeddings, scores: KeywordScores, calibration: Calibration
) -> pl.DataFrame:
    """`embeddings` and `scores` have a row for each caption and body sentence of `sentences`."""
    counted = counted_sentences(sentences)
    probabilities = np.concatenate(
        [
            calibration.probabilities(counted["text"][rows], reading, scores[rows])
            for rows, reading in calibration.model.read(embeddings, context_spans(counted))
        ]
    )
    mentioned = probabilities >= calibration.thresholds
    rows, columns = np.nonzero(mentioned)
    # Only types that compete end a passage, so that adding a type changes no other's passages.
    names_threat = mentioned[:, calibration.competes].any(1)
    return number_passages(
        counted.select(*FACTOR, "sentence_no")[rows].with_columns(
            risk_type=pl.Series(calibration.types, dtype=pl.String)[columns],
            keyword_score=scores[rows, columns] / SCORE_SCALE,
            probability=probabilities[rows, columns],
            threats_before=(names_threat.cumsum() - names_threat)[rows],
            threats_through=names_threat.cumsum()[rows],
        )
    )


def number_passages(mentions: pl.DataFrame) -> pl.DataFrame:
    """A passage runs on within its risk factor until a sentence comes that names another threat and not this one.

    So it bridges sentences that only state consequences. Passages count from 1 in each filing and type.
    """
    same_factor = pl.col("factor_no") == pl.col("factor_no").shift()
    unbroken = pl.col("threats_before") == pl.col("threats_through").shift()
    starts = ~(same_factor & unbroken).fill_null(False)
    numbered = mentions.with_columns(passage_no=starts.cum_sum().over("filing_id", "risk_type").cast(pl.Int32))
    return numbered.drop("threats_before", "threats_through")


def primary_types(logits: NDArray[np.float32], strengths: np.ndarray, calibration: Calibration) -> list[str | None]:
    """For each row, the likeliest primary type among those that compete and that it mentions, with a strength."""
    merits = np.log(strengths, out=np.full(strengths.shape, -np.inf), where=(strengths > 0) & calibration.competes)
    if calibration.model_files_factors:
        merits = STRENGTH_WEIGHT * merits + own_logits(logits, calibration.types, calibration.model)
    best = zip(merits.argmax(1).tolist(), np.isfinite(merits.max(1)).tolist(), strict=True)
    return [calibration.types[column] if exists else None for column, exists in best]


def describe_factors(
    sentences: pl.DataFrame, embeddings: Embeddings, mentions: pl.DataFrame, calibration: Calibration
) -> pl.DataFrame:
    """A row for each risk factor: its heading, caption, length and primary type."""
    text, role = pl.col("text"), pl.col("role")
    headings = pl.when(role == "heading").then(text.str.join(" ").over("filing_id", "paragraph_no"))
    counted = counted_sentences(sentences.with_columns(heading=headings.forward_fill().over("filing_id")))
    factors = (
        counted.with_row_index()
        .group_by(FACTOR, maintain_order=True)
        .agg(
            pl.first("index", "factor", "heading"),
            caption=text.filter(role == "caption").str.join(" "),
            words=text.str.count_matches(r"\S+").sum().cast(pl.Int32),
        )
    )
    strengths = np.zeros((len(factors), len(calibration.types)))
    column = pl.col("risk_type").cast(pl.Enum(calibration.types)).to_physical()
    caption_votes = 1 if calibration.model_files_factors else CAPTION_VOTES
    votes = pl.col("probability") * pl.when(role == "caption").then(caption_votes).otherwise(1)
    placed = mentions.join(counted, on=["filing_id", "sentence_no"], maintain_order="left")
    factor, kind, vote = (values.to_numpy() for values in placed.select("factor", column, votes))
    np.add.at(strengths, (factor, kind), vote)
    readings = calibration.model.read(embeddings, context_spans(counted), factors["index"].to_numpy().astype(np.intp))
    logits = np.concatenate([reading.primary for _, reading in readings])
    primary = pl.Series(primary_types(logits, strengths, calibration), dtype=pl.String)
    return factors.drop("index", "factor").with_columns(primary_type=primary)
