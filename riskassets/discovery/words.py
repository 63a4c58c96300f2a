"""Texts as counts of words, and the words that set a group of texts apart."""

from pathlib import Path

import polars as pl

TOP_WORDS = 10
STOP_WORDS = (Path(__file__).parent / "stop_words.txt").read_text().split()


def words_of(text: pl.Expr) -> pl.Expr:
    words = text.str.to_lowercase().str.extract_all(r"\p{L}[\p{L}\p{M}]+")
    return words.list.filter(~pl.element().is_in(STOP_WORDS))


def distinctive_words(texts: pl.DataFrame) -> pl.DataFrame:
    """From `topic_no` and `text`, each topic's `words`: those in many of its texts and few of all."""
    used = texts.select("topic_no", word=words_of(pl.col("text")).list.unique()).explode("word").drop_nulls("word")
    counts = used.group_by("topic_no", "word").len()
    score = pl.col("len") * ((len(texts) + 1) / pl.col("len").sum().over("word")).log()
    ranked = counts.sort(score, "word", descending=[True, False]).drop_nulls("topic_no")
    return ranked.group_by("topic_no").agg(words=pl.col("word").head(TOP_WORDS))
