"""Choosing the sentences to ask about: first those that teach the most, then a sample that verifies."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from riskassets.risks.heads import THRESHOLD, learn_head, starting_head
from riskassets.risks.pool import Inputs, Pool
from riskassets.risks.verification import stratified_sample

VERDICTS_PER_TYPE = 300
VERIFYING_SHARE = 0.3
ROUNDS = 10
SHORTLIST = 5  # times the sentences wanted, from which unlike ones are picked

Judge = Callable[[list[tuple[str, str]]], Sequence[bool | None]]  # of texts and captions; None for no answer


def gather_verdicts(
    pool: Pool,
    inputs: Inputs,
    keywords: pl.DataFrame,
    judge: Judge,
    known: tuple[Inputs, np.ndarray],
    count: int = VERDICTS_PER_TYPE,
) -> pl.DataFrame:
    """At most `count` questions. `known` holds verdicts that are there already.

    Returns the pool's columns with `verdict`, and for those that verify, the `weight`: how many sentences each
    stands for.
    """
    (judged, answers), open_rows, parts = known, ~pool.held_out, []
    verifying = round(count * VERIFYING_SHARE)

    def ask(rows: np.ndarray) -> pl.DataFrame:
        verdicts = pl.Series(judge(pool.sentences[rows].select("text", "caption").rows()), dtype=pl.Boolean)
        return pool.sentences[rows].with_columns(verdict=verdicts, row=rows, weight=pl.lit(None, pl.Float64))

    head = None
    for size in map(len, np.array_split(np.arange(count - verifying), ROUNDS)):
        merits = inputs.logits(starting_head(keywords, inputs)) if head is None else -np.abs(inputs.logits(head))
        rows = _unlike(pool, np.flatnonzero(open_rows), merits, size)
        open_rows[rows] = False
        parts.append(answered := ask(rows).drop_nulls("verdict"))
        judged = judged.joined(inputs.take(answered["row"].to_numpy()))
        answers = np.r_[answers, answered["verdict"].to_numpy()]
        head = learn_head(judged, answers, inputs, keywords) if answers.any() else None
    if head is not None:
        candidates = np.flatnonzero(pool.held_out)
        for size, rows in stratified_sample(inputs.logits(head)[candidates], THRESHOLD, verifying):
            answered = ask(candidates[rows]).drop_nulls("verdict")
            parts.append(answered.with_columns(weight=size / max(len(answered), 1)))
    return pl.concat(parts).drop("row")


def _unlike(pool: Pool, rows: np.ndarray, merits: np.ndarray, count: int) -> np.ndarray:
    """Of the rows with the most merit, `count` that are unlike each other: filings copy one another's sentences."""
    rows = rows[np.argsort(-merits[rows], kind="stable")[: SHORTLIST * count]]
    vectors = pool.embeddings[rows].astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1)
    chosen, likeness = [], np.full(len(rows), -1.0)
    for _ in range(min(count, len(rows))):
        chosen.append(best := int(likeness.argmin()))
        likeness = np.maximum(likeness, vectors @ vectors[best])
        likeness[best] = np.inf
    return rows[np.array(chosen, np.intp)]
