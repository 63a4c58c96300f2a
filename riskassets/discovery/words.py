"""Texts as counts of words; the words that set a topic apart, and how well they go together."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array

TOP_WORDS, LABEL_WORDS, LONGEST_WORD = 10, 3, 40
LABEL_TEXTS, OPENING_CHARACTERS = 200, 300
USED_BY, IN_PHRASE = 0.15, 0.6  # shares of a topic's openings, and of those that have the word
STOP_WORDS = frozenset((Path(__file__).parent / "stop_words.txt").read_text().split())


def _occurrences(texts: pl.Series) -> pl.LazyFrame:
    """How often (`len`) each `word` stands in each `row`."""
    words = pl.col("word").str.to_lowercase().str.extract_all(r"\p{L}[\p{L}\p{M}]+")
    found = pl.LazyFrame({"word": texts}).with_row_index("row").with_columns(words).explode("word")
    kept = found.filter(~pl.col("word").is_in(STOP_WORDS), pl.col("word").str.len_chars() <= LONGEST_WORD)
    return kept.group_by("row", "word").len()


def text_frequencies(texts: pl.Series) -> pl.DataFrame:
    """Each `word`, and the number of `texts` that have it, most first."""
    counts = _occurrences(texts).group_by("word").len("texts")
    return counts.sort("texts", "word", descending=[True, False]).collect(engine="streaming")


def word_counts(texts: pl.Series, vocabulary: Sequence[str]) -> csr_array:
    columns = pl.LazyFrame({"word": vocabulary}, {"word": pl.String}).with_row_index("column")
    found = _occurrences(texts).join(columns, "word").select("row", "column", "len").collect(engine="streaming")
    rows, places, counts = (values.to_numpy() for values in found)
    return csr_array((counts.astype(np.float32), (rows, places)), shape=(len(texts), len(vocabulary)))


def distinctive_words(texts: pl.DataFrame) -> pl.DataFrame:
    """From `topic_no` and `text`, each topic's `words`: a TF-IDF in which a topic's texts are one class."""
    used = _occurrences(texts["text"]).join(texts.lazy().select("topic_no").with_row_index("row"), "row")
    counts = used.group_by("topic_no", "word").len().collect(engine="streaming")
    score = pl.col("len") * ((len(texts) + 1) / pl.col("len").sum().over("word")).log()
    ranked = counts.sort(score, "word", descending=[True, False]).drop_nulls("topic_no")
    return ranked.group_by("topic_no").agg(words=pl.col("word").head(TOP_WORDS))


def with_labels(topics: pl.DataFrame, read: pl.DataFrame) -> pl.DataFrame:
    """Names each topic from its `words`, as the openings of its texts use them."""
    opening = pl.when(pl.col("caption") != "").then("caption").otherwise("text").str.slice(0, OPENING_CHARACTERS)
    openings = dict(read.group_by("topic_no").agg(opening.head(LABEL_TEXTS)).rows())
    labels = [label_of(words, openings.get(n, [])) or f"Topic {n}" for n, words in topics["topic_no", "words"].rows()]
    return topics.with_columns(label=pl.Series(labels))


def label_of(words: Sequence[str], openings: Sequence[str]) -> str:
    """The first words that the openings use, each in its phrase if it mostly has one, and none in two forms."""
    runs = [re.findall(r"\w+|[^\w\s-]", opening.lower()) for opening in openings]
    alone = Counter(word for run in runs for word in set(run))
    pairs = Counter(pair for run in runs for pair in dict.fromkeys(pairwise(run)))
    phrases = [(pair, n) for pair, n in pairs.most_common() if all(w.isalpha() and w not in STOP_WORDS for w in pair)]
    kept: list[tuple[str, ...]] = []
    for word in sorted(words, key=lambda word: alone[word] < USED_BY * len(runs)):
        phrase = next((pair for pair, n in phrases if word in pair and n >= max(3, IN_PHRASE * alone[word])), (word,))
        if not any(_alike(new, old) for new in phrase for earlier in kept for old in earlier):
            kept.append(phrase)
    return ", ".join(map(" ".join, kept[:LABEL_WORDS]))


def _alike(one: str, other: str) -> bool:
    stem = min(one, other, key=len)[:5]
    return one == other or (len(stem) > 2 and one.startswith(stem) and other.startswith(stem))


def coherence(topics: Sequence[Sequence[str]], texts: pl.Series) -> float:
    """The mean NPMI of pairs of a topic's words: 1 if they only stand in the same texts, 0 by chance, -1 if never."""
    vocabulary = {word: column for column, word in enumerate(sorted({word for words in topics for word in words}))}
    present = (word_counts(texts, list(vocabulary)) > 0).astype(np.float64).tocsc()
    scores = []
    for words in (words for words in topics if len(words) > 1):
        columns = present[:, [vocabulary[word] for word in words]]
        joint = (columns.T @ columns).toarray() / (len(texts) + 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            npmi = np.log(joint / np.outer(joint.diagonal(), joint.diagonal())) / -np.log(joint)
        scores.append(np.where(joint > 0, npmi, -1)[np.triu_indices(len(words), 1)].mean())
    return float(np.mean(scores)) if scores else float("nan")
