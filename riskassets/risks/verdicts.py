"""Verdicts: whether a sentence speaks of a risk type."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskassets.errors import UserError
from riskassets.risks.taxonomy import type_name
from riskassets.spreadsheet import read_table

VERDICTS_SCHEMA = {
    "text": pl.String,
    "caption": pl.String,
    "risk_type": pl.String,
    "verdict": pl.Boolean,
    "cik": pl.Int64,
    "given_by": pl.String,
}
# An LLM's verdict holds for the definition that it was shown. One with a weight verifies, and stands for so many.
ASKED_SCHEMA = VERDICTS_SCHEMA | {"definition": pl.String, "weight": pl.Float64}
USED_SCHEMA = VERDICTS_SCHEMA | {"weight": pl.Float64, "verifies": pl.Boolean, "probability": pl.Float64}
KEY = ["text", "caption", "risk_type"]
ANSWERS = dict.fromkeys(("yes", "y", "true", "1"), True) | dict.fromkeys(("no", "n", "false", "0"), False)


@dataclass(frozen=True)
class Evidence:
    """Verdicts on many types: sentences in context, a row each, and a column for each type."""

    texts: list[str]
    spans: NDArray[np.int64]
    answers: NDArray[np.int8]  # 1 yes, 0 no, -1 no verdict
    held_out: NDArray[np.bool_]  # rows that set and verify the threshold, and are never learned from
    given_by: list[str]  # for each type


def read_verdicts(path: Path, types: Collection[str]) -> pl.DataFrame:
    verdicts: dict[tuple[str, str, str], tuple[bool, int | None]] = {}
    for row in read_table(path, required=("text", "risk_type", "verdict"), optional=("caption", "cik")):
        where, name = f"{path}, line {row.line}", type_name(row["risk_type"])
        # A data frame writes whole numbers with a point when their column has a gap.
        answer, cik = (row[column].casefold().removesuffix(".0") for column in ("verdict", "cik"))
        if not row["text"]:
            raise UserError(f"{where}: the text is empty")
        if name not in types:
            raise UserError(f"{where}: {row['risk_type']!r} is not a risk type; add it with --taxonomy")
        if answer not in ANSWERS:
            raise UserError(f"{where}: the verdict is {row['verdict']!r}, not yes or no")
        if cik and not (cik.isdecimal() and len(cik) <= 10):
            raise UserError(f"{where}: {row['cik']!r} is not a CIK")
        key = (" ".join(row["text"].split()), " ".join(row["caption"].split()), name)
        if verdicts.setdefault(key, (ANSWERS[answer], int(cik) if cik else None))[0] != ANSWERS[answer]:
            raise UserError(f"{where}: an earlier line gives this text the opposite verdict for {name}")
    if not verdicts:
        raise UserError(f"{path} has no verdicts")
    rows = [(*key, *value, f"verdicts in {path.name}") for key, value in verdicts.items()]
    return pl.DataFrame(rows, VERDICTS_SCHEMA, orient="row")


def merged(earlier: pl.DataFrame, later: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([earlier, later]).unique(KEY, keep="last").sort(KEY)


def overruled(asked: pl.DataFrame, given: pl.DataFrame) -> pl.DataFrame:
    """One type's verdicts, an LLM's and a person's. A person's takes the place, and the weight, of the LLM's.

    Where several of a person's are on one text, it is the one with the LLM's caption.
    """
    pairs = asked.with_row_index("asked").join(given.with_row_index("given"), on="text", suffix="_given")
    pairs = pairs.sort(pl.col("caption") != pl.col("caption_given"), "given").unique("asked", keep="first")
    replaced = pairs.with_columns(verdict="verdict_given", given_by="given_by_given").select(asked.columns)
    rest = [asked.join(given, on="text", how="anti"), given.join(asked, on="text", how="anti")]
    return pl.concat([replaced, *rest], how="diagonal").sort(KEY)
