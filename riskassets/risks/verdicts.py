"""Verdicts: whether a sentence speaks of a risk type."""

import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskassets.errors import UserError
from riskassets.risks.context import context_spans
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
_KEY = ["text", "caption", "risk_type"]
_ANSWERS = dict.fromkeys(("yes", "y", "true", "1"), True) | dict.fromkeys(("no", "n", "false", "0"), False)
HELD_OUT_ONE_IN = 3


@dataclass(frozen=True)
class Evidence:
    """Verdicts as calibration takes them: sentences in context, a row each, and a column for each type."""

    texts: list[str]
    spans: NDArray[np.int64]
    answers: NDArray[np.int8]  # 1 yes, 0 no, -1 no verdict
    held_out: NDArray[np.bool_]  # rows that set and verify the threshold, and are never learned from
    given_by: list[str]  # for each type


def read_verdicts(path: Path, types: Collection[str]) -> pl.DataFrame:
    verdicts: dict[tuple[str, str, str], tuple[bool, int | None]] = {}
    for row in read_table(path, required=("text", "risk_type", "verdict"), optional=("caption", "cik")):
        where, name, answer = f"{path}, line {row.line}", type_name(row["risk_type"]), row["verdict"].casefold()
        if not row["text"]:
            raise UserError(f"{where}: the text is empty")
        if name not in types:
            raise UserError(f"{where}: {row['risk_type']!r} is not a risk type; add it with --taxonomy")
        if answer not in _ANSWERS:
            raise UserError(f"{where}: the verdict is {row['verdict']!r}, not yes or no")
        if row["cik"] and not (row["cik"].isdecimal() and len(row["cik"]) <= 10):
            raise UserError(f"{where}: {row['cik']!r} is not a CIK")
        key = (" ".join(row["text"].split()), " ".join(row["caption"].split()), name)
        if verdicts.setdefault(key, (_ANSWERS[answer], int(row["cik"]) if row["cik"] else None))[0] != _ANSWERS[answer]:
            raise UserError(f"{where}: an earlier line gives this text the opposite verdict for {name}")
    if not verdicts:
        raise UserError(f"{path} has no verdicts")
    rows = [(*key, *value, f"verdicts in {path.name}") for key, value in verdicts.items()]
    return pl.DataFrame(rows, VERDICTS_SCHEMA, orient="row")


def merged(earlier: pl.DataFrame, later: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([earlier, later]).unique(_KEY, keep="last").sort(_KEY)


def as_evidence(verdicts: pl.DataFrame, types: Sequence[str]) -> Evidence:
    """Each sentence is read under its caption, or alone. A third of the companies, or of the texts, is held out."""
    verdicts = verdicts.filter(pl.col("risk_type").is_in(types))
    columns = {name: column for column, name in enumerate(types)}
    rows, answers, alone, held_out = [], [], [], []
    by_sentence = verdicts.group_by("text", "caption", maintain_order=True).agg("risk_type", "verdict", pl.max("cik"))
    for factor, (text, caption, names, verdict, cik) in enumerate(by_sentence.iter_rows()):
        parts = [("caption", caption), ("body", text)] if caption not in ("", text) else [("caption", text)]
        for paragraph_no, (role, part) in enumerate(parts):
            rows.append((factor, paragraph_no, role, part))
            answers.append(np.full(len(types), -1, np.int8))
            alone.append(not caption)
            held_out.append(zlib.crc32(str(cik or text).encode()) % HELD_OUT_ONE_IN == 0)
        answers[-1][[columns[name] for name in names]] = verdict
    schema = {"factor": pl.Int64, "paragraph_no": pl.Int64, "role": pl.String, "text": pl.String}
    sentences = pl.DataFrame(rows, schema, orient="row")
    spans = context_spans(sentences)
    spans[np.array(alone, bool)] = 0
    sources = dict(verdicts.group_by("risk_type").agg(pl.col("given_by").unique().sort().str.join("; ")).iter_rows())
    return Evidence(
        texts=sentences["text"].to_list(),
        spans=spans,
        answers=np.array(answers, np.int8).reshape(len(rows), len(types)),
        held_out=np.array(held_out, bool),
        given_by=[sources.get(name, "") for name in types],
    )
