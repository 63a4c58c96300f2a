"""Labelled and unlabelled sentences for training, and which companies may be used for what."""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path

import polars as pl

ADDED_LABELS = Path(__file__).with_name("added_labels.tsv")
MADE_UP_FACTORS = Path(__file__).with_name("made_up_factors.txt")
COLUMNS = ["cik", "factor", "paragraph_no", "role", "text", "hash", "types", "primary_type"]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def is_dev(cik: int) -> bool:
    """Whether a company is kept for the report: none of its text is trained or tuned on."""
    return int(_digest(f"riskassets-{cik}"), 16) % 4 == 1


def is_held_out(cik: int) -> bool:
    """Whether a company is kept out of training, to choose settings and thresholds on."""
    return not is_dev(cik) and int(_digest(f"held-out-{cik}"), 16) % 10 == 0


def sentence_hash(text: str) -> str:
    """Names a sentence by its letters, so that spacing and punctuation do not matter."""
    return _digest(re.sub("[^a-z]", "", text.lower()))[:16]


def read_excerpts(path: Path) -> pl.DataFrame:
    """A file of labelled excerpts, cut into risk factors at its captions."""
    labels = pl.read_ndjson(path, infer_schema_length=None).rename({"paragraph": "paragraph_no"})
    is_caption = pl.col("primary_type").is_not_null()
    follows_caption = is_caption.shift() & (pl.col("paragraph_no") == pl.col("paragraph_no").shift())
    starts = (pl.col("excerpt") != pl.col("excerpt").shift()) | (is_caption & ~follows_caption)
    return labels.with_columns(
        factor=-starts.fill_null(True).cum_sum().cast(pl.Int64),  # the corpus's factors count upwards
        hash=pl.Series([sentence_hash(text) for text in labels["text"]]),
        role=pl.when(is_caption).then(pl.lit("caption")).otherwise(pl.lit("body")),
    ).select(COLUMNS)


def read_made_up(path: Path) -> pl.DataFrame:
    """Made-up risk factors, in the format that the head of the shipped file describes."""
    line, types = pl.col("line"), pl.col("types")
    lines = pl.DataFrame({"line": path.read_text().splitlines()}).filter(line != "", ~line.str.starts_with("#"))
    parts = line.str.extract_groups(r"^\+?(?<types>[^=|]*)(?:=(?<primary_type>\w+) *)?\| (?<text>.+)")
    sentences = lines.with_columns(parts.struct.unnest())
    is_caption = pl.col("primary_type").is_not_null()
    return sentences.with_columns(
        cik=None,
        factor=is_caption.cum_sum().cast(pl.Int64),
        paragraph_no=(~line.str.starts_with("+")).cum_sum().cast(pl.Int64),
        role=pl.when(is_caption).then(pl.lit("caption")).otherwise(pl.lit("body")),
        hash=None,
        types=types.str.extract_all(r"\w+"),
    ).select(COLUMNS)


def read_hashed_labels(path: Path) -> pl.DataFrame:
    """Labels without their text: `hash`, `types` and `primary_type`, beside the company or filing."""
    labels = pl.read_csv(path, separator="\t", comment_prefix="#", schema_overrides={"hash": pl.String})
    return labels.with_columns(pl.col("types").str.split(" ").fill_null([]))


def of_companies(sentences: pl.DataFrame, rule: Callable[[int], bool]) -> pl.Series:
    """Which rows belong to a company that meets `rule`."""
    return sentences["cik"].is_in([cik for cik in sentences["cik"].unique() if rule(cik)])
