"""From mentions to each filing's counts."""

import polars as pl

from riskassets.risks.calibration import Calibration
from riskassets.risks.context import COUNTED_ROLES

DISCLOSURE_EVIDENCE = 0.8  # what the probabilities of a filing's mentions must add up to
_KEY = ["filing_id", "risk_type"]


def count_risks(
    sentences: pl.LazyFrame, mentions: pl.LazyFrame, factors: pl.LazyFrame, calibration: Calibration
) -> pl.LazyFrame:
    """A row for every type in every filing that has risk factors: zeros included, nulls for an unusable type."""
    sizes = sentences.filter(pl.col("role").is_in(COUNTED_ROLES)).group_by("filing_id", maintain_order=True).len()
    mentioned = mentions.group_by(_KEY).agg(
        sentences=pl.len(),
        passages=pl.col("passage_no").n_unique(),
        # Whole thousandths add up the same in any order.
        disclosed=(pl.col("probability") * 1000).round().sum() >= DISCLOSURE_EVIDENCE * 1000,
    )
    captions = sentences.filter(role="caption").select("filing_id", "sentence_no")
    beside = calibration.table.filter(~pl.col("competes"))["risk_type"].to_list()
    added_types = mentions.filter(pl.col("risk_type").is_in(beside)).join(captions, on=["filing_id", "sentence_no"])
    filed = pl.concat(
        [
            factors.select("filing_id", "factor_no", risk_type="primary_type"),
            added_types.select("filing_id", "factor_no", "risk_type").unique(),
        ]
    )
    numbers = ("sentences", "passages", "risk_factors")
    return (
        sizes.join(calibration.table.lazy().select("risk_type", "usable"), how="cross", maintain_order="left_right")
        .join(mentioned, on=_KEY, how="left", maintain_order="left")
        .join(filed.group_by(_KEY).len("risk_factors"), on=_KEY, how="left", maintain_order="left")
        .with_columns(
            *(pl.when("usable").then(pl.col(name).fill_null(0).cast(pl.Int32)) for name in numbers),
            disclosed=pl.when("usable").then(pl.col("disclosed").fill_null(False)),
        )
        .select(*_KEY, *numbers, "disclosed", share=pl.col("sentences") / pl.col("len"))
    )
