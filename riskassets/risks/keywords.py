"""Keyword lists: drawn from verdicts, and compared with sentences."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from itertools import compress, pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskassets.risks.model import Embeddings, Model
from riskassets.risks.verdicts import Evidence

KEYWORDS_SCHEMA = {"risk_type": pl.String, "keyword": pl.String, "weight": pl.Float64}
KEYWORDS_PER_TYPE = 15
MIN_SENTENCES = 3
SCORE_SCALE = 100  # a stored score is a cosine in hundredths
_FUNCTION_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a all also an and any are as at be been but by can could do for from has have if in including into is it its
        may more no not of on or other our such than that the their these they this those to under us was we were which
        will with would""",
    )
)

KeywordScores = NDArray[np.int8]


def _phrases(text: str) -> set[str]:
    phrases = set()
    for clause in re.split(r"[,;:()]", text.lower()):
        words = re.findall(r"[a-z][a-z0-9-]+", clause)
        phrases |= set(words) - _FUNCTION_WORDS
        phrases |= {" ".join(pair) for pair in pairwise(words) if _FUNCTION_WORDS.isdisjoint(pair)}
    return phrases


def keywords_from_verdicts(taxonomy: pl.DataFrame, evidence: Evidence) -> pl.DataFrame:
    """For each type, its definition and the phrases that best tell its yes sentences from the rest.

    A phrase for a consequence stands in sentences of every kind, so it weighs little.
    """
    texts, answers = list(compress(evidence.texts, ~evidence.held_out)), evidence.answers[~evidence.held_out]
    phrases = [_phrases(text) for text in texts]

    def tally(rows: Iterable[int]) -> Counter[str]:
        return Counter(phrase for row in rows for phrase in phrases[row])

    everywhere, lists = tally(range(len(texts))), []
    for (name, definition), column in zip(taxonomy.select("risk_type", "definition").rows(), answers.T, strict=True):
        judged = everywhere if (column >= 0).all() else tally(np.flatnonzero(column >= 0))
        merits = {
            phrase: math.sqrt(count) * (count / (judged[phrase] + 2)) ** 2
            for phrase, count in tally(np.flatnonzero(column == 1)).items()
            if count >= MIN_SENTENCES and phrase != definition
        }
        best = sorted(merits, key=lambda phrase: (-merits[phrase], phrase))[:KEYWORDS_PER_TYPE]
        lists += [
            (name, definition, 1.0),
            *((name, phrase, round(merits[phrase] / merits[best[0]], 3)) for phrase in best),
        ]
    return pl.DataFrame(lists, KEYWORDS_SCHEMA, orient="row")


def list_embeddings(keyword_lists: pl.DataFrame, model: Model) -> Embeddings:
    """One vector for each type, in the order of `keyword_lists`: the weighted mean of its keywords."""
    vectors = []
    for keywords in keyword_lists.partition_by("risk_type", maintain_order=True):
        embedded = model.embed(keywords["keyword"].to_list()).astype(np.float64)
        mean = keywords["weight"].to_numpy() @ (embedded / np.linalg.norm(embedded, axis=1, keepdims=True).clip(1))
        vectors.append(np.rint(127 * mean / (np.abs(mean).max() or 1)))
    return np.array(vectors, np.int8)


def keyword_scores(embeddings: Embeddings, lists: Embeddings) -> KeywordScores:
    """The cosine of each sentence and list. Sums of these whole numbers are exact in any order."""
    sentences, types = embeddings.astype(np.float32), lists.astype(np.float32)
    lengths = np.outer(np.linalg.norm(sentences, axis=1), np.linalg.norm(types, axis=1))
    return np.rint(SCORE_SCALE * (sentences @ types.T) / lengths.clip(1)).astype(np.int8)
