"""From a user's type and its verdicts to its row of a calibration."""

from typing import Any

import numpy as np
import polars as pl

from riskassets.risks.calibration import MIN_PRECISION
from riskassets.risks.heads import THRESHOLD, adjust_head, learn_head
from riskassets.risks.pool import Inputs
from riskassets.risks.verification import MIN_VERDICTS, corpus_weights, measure
from riskassets.risks.words import WORD_SLOTS

FIGURES = [f"{name}{end}" for name in ("precision", "recall") for end in ("", "_low", "_high")]
UNVERIFIED = "not verified: too few verdicts"


def can_teach(verdicts: pl.DataFrame) -> bool:
    """Whether those that do not verify say both yes and no often enough."""
    answers = verdicts.filter(~pl.col("verifies"))["verdict"]
    return min(int(answers.sum()), int((~answers).sum())) >= MIN_VERDICTS


def learn_type(
    verdicts: pl.DataFrame,
    judged: Inputs,
    corpus: Inputs,
    keywords: pl.DataFrame,
    shipped: dict[str, Any] | None = None,
) -> tuple[dict[str, Any], pl.DataFrame]:
    """The head, the threshold and what verified it; and the verdicts, each with its probability.

    `judged` has a row for each verdict. `shipped` is the type's row in the shipped calibration, if it has one.
    """
    check, answers = verdicts["verifies"].to_numpy(), verdicts["verdict"].to_numpy()
    threshold = shipped["threshold"] if shipped else THRESHOLD
    head, figures, sample = np.zeros(WORD_SLOTS + judged.features.shape[1] + 3), {}, None
    if taught := can_teach(verdicts):
        lessons = judged.take(np.flatnonzero(~check)), answers[~check]
        head = adjust_head(*lessons, shipped["head"]) if shipped else learn_head(*lessons, corpus, keywords)
    probabilities = judged.probabilities(head)
    if taught:
        sample, weights = _weights(verdicts.filter("verifies"), probabilities[check], corpus, head, threshold)
        figures = measure(probabilities[check], answers[check], weights, threshold)
    row = dict.fromkeys([*FIGURES, "curve"]) | figures
    row |= {
        "head": head[WORD_SLOTS:].tolist(),
        "word_weights": head[:WORD_SLOTS].tolist() if head[:WORD_SLOTS].any() else None,
        "threshold": threshold,
        "verdicts": int(check.sum()),
        "yes_verdicts": int(answers[check].sum()),
        "verified_by": "; ".join(verdicts.filter("verifies")["given_by"].unique().sort()) if figures else UNVERIFIED,
        "sample": sample if figures else None,
        "usable": bool(shipped) or figures.get("precision", 0) >= MIN_PRECISION,
    }
    return row, verdicts.with_columns(probability=pl.when(taught).then(pl.Series(probabilities)))


def _weights(
    verdicts: pl.DataFrame, probabilities: np.ndarray, corpus: Inputs, head: np.ndarray, threshold: float
) -> tuple[str, np.ndarray]:
    if verdicts["weight"].is_not_null().any():
        return "a stratified sample of the corpus", verdicts["weight"].to_numpy()
    if (weights := corpus_weights(probabilities, corpus.probabilities(head), threshold)) is not None:
        return "the given verdicts, weighted to the corpus", weights
    return "the given verdicts, unweighted", np.ones(len(verdicts))
