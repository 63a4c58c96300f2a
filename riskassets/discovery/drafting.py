"""A topic as a draft risk type: a definition to edit, and sentences to judge where there is no LLM."""

import re
from collections.abc import Sequence

import polars as pl

from riskassets.discovery.asking import clipped

EXAMPLE_CHARACTERS, FIRST_WORDS = 300, 3
LIKELY, NEAR_MISSES, UNLIKELY = 120, 80, 40  # sentences to judge


def definition(description: str | None, words: str, captions: Sequence[str]) -> str:
    about = description or f"Risks that filings describe with words such as: {words}."
    examples = " ".join(f"“{clipped(caption, EXAMPLE_CHARACTERS)}”" for caption in captions)
    return f"{about} For example: {examples}" if examples else about


def word_pattern(words: str) -> str:
    """Matches a text that has one of the topic's first words."""
    return r"(?i)\b(" + "|".join(map(re.escape, words.split(", ")[:FIRST_WORDS])) + r")\b"


def to_judge(sentences: pl.DataFrame, name: str) -> pl.DataFrame:
    """From shuffled sentences, with `in_topic` and `has_word`. No verdict is guessed: it would pass for verified."""
    inside, worded, distinct = pl.col("in_topic"), pl.col("has_word"), sentences.unique("text", maintain_order=True)
    kinds = [(inside & worded, LIKELY), (inside != worded, NEAR_MISSES), (~inside & ~worded, UNLIKELY)]
    chosen = pl.concat(distinct.filter(kind).head(count) for kind, count in kinds)
    return chosen.select(verdict=pl.lit(""), text="text", caption="caption", risk_type=pl.lit(name), cik="cik")
