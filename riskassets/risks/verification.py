"""Measuring a threshold on verdicts that had no part in learning or choosing it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import logit

from riskassets.risks.calibration import precision_recall_curve

MIN_VERDICTS = 3  # of yes and of no to learn from, and of held-out mentions
# A stratum's end, in multiples of the number of mentions, and its share of the sample. Further down, a judge's own
# mistakes would outnumber the mentions that were missed.
STRATA = ((0.5, 0.25), (1, 0.4), (2, 0.2), (4, 0.15))
MIN_CORPUS_MENTIONS = 30  # to weigh a user's verdicts by
DRAWS = 4000


def stratified_sample(logits: np.ndarray, threshold: float, count: int) -> Iterator[tuple[int, np.ndarray]]:
    """For each stratum of the sentences, likeliest first: its size, and a random sample of its rows."""
    order, mentions = np.argsort(-logits, kind="stable"), int((logits >= logit(threshold)).sum())
    random, start, due, drawn = np.random.default_rng(0), 0, 0.0, 0
    for multiple, share in STRATA:
        end = int(multiple * mentions) if multiple <= 1 else int(multiple * max(mentions, count / 4))
        due += share * count
        rows = random.permutation(order[start:end])
        sample = rows[: round(due) - drawn]
        start, drawn = end, drawn + len(sample)
        yield len(rows), sample


def corpus_weights(probabilities: np.ndarray, corpus: np.ndarray, threshold: float) -> np.ndarray | None:
    """Weights that give a user's own verdicts the corpus's mix of sure and doubtful mentions, if both can tell."""
    mentions = corpus[corpus >= threshold]
    if len(mentions) < MIN_CORPUS_MENTIONS:
        return None
    called, middle = probabilities >= threshold, np.median(mentions)
    weights = np.ones(len(probabilities))
    for judged, share in (
        (called & (probabilities < middle), np.mean(mentions < middle)),
        (called & (probabilities >= middle), np.mean(mentions >= middle)),
    ):
        if judged.sum() < MIN_VERDICTS:
            return None
        weights[judged] = share * called.sum() / judged.sum()
    return weights


def measure(probabilities: np.ndarray, answers: np.ndarray, weights: np.ndarray, threshold: float) -> dict[str, Any]:
    """Precision and recall with their 95% intervals, and the curve; nothing, if too few verdicts are of mentions."""
    called = probabilities >= threshold
    if called.sum() < MIN_VERDICTS:
        return {}
    # A Bayesian bootstrap of the hits, false alarms and misses in each stratum, each with a small prior count.
    random, counted, drawn = np.random.default_rng(0), np.zeros((3, 1)), np.zeros((3, DRAWS))
    for cell, (side, answer) in enumerate(((called, True), (called, False), (~called, True))):
        for weight in (strata := np.unique(weights[side])):
            count = (side & (weights == weight) & (answers == answer)).sum()
            counted[cell] += weight * count
            drawn[cell] += weight * random.gamma(count + 0.5 / len(strata), size=DRAWS)
    figures: dict[str, Any] = {"curve": precision_recall_curve(probabilities, answers, weights)}
    for name, wrong in (("precision", 1), ("recall", 2)):
        value = counted[0, 0] / max(counted[0, 0] + counted[wrong, 0], 1e-9)
        low, high = np.quantile(drawn[0] / (drawn[0] + drawn[wrong]), [0.025, 0.975])
        ends = {name: value, f"{name}_low": min(low, value), f"{name}_high": max(high, value)}
        figures |= {column: round(float(figure), 3) for column, figure in ends.items()}
    return figures
