"""Learning one type's probability from a few hundred verdicts, some of them wrong."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from riskassets.risks.keywords import SCORE_SCALE
from riskassets.risks.pool import Inputs

THRESHOLD = 0.5
MISTAKES = 0.05  # the share of verdicts that are taken to be wrong
REACH = 0.3  # how far a feature's weight may stray
TRAINED_REACH = 0.05  # from a shipped head, which rests on far more sentences
KEYWORD_WEIGHT, KEYWORD_REACH = 6.0, 4.0
BIAS_REACH = 5.0
BACKGROUND = 1500  # unjudged sentences that stand in for the corpus, most of which is about something else
BACKGROUND_WEIGHT = 0.3
# The likeliest of them are not taken for noes: this many times the mentions, within these shares.
DOUBTED_MULTIPLE, DOUBTED_SHARES = 3, (0.1, 0.7)


def learn_head(judged: Inputs, answers: np.ndarray, corpus: Inputs, shipped: np.ndarray | None = None) -> np.ndarray:
    """A logistic regression that starts from the keyword score, or from the `shipped` head."""
    if shipped is not None:
        return _fit(judged, answers, np.ones(len(answers)), shipped, TRAINED_REACH)
    start = np.zeros(judged.features.shape[1] + 3)
    start[-3], start[-1] = KEYWORD_WEIGHT, -KEYWORD_WEIGHT * judged.scores.mean() / SCORE_SCALE
    head = _fit(judged, answers, np.ones(len(answers)), start, REACH)
    if not len(corpus.scores):
        return head
    background = corpus.take(np.random.default_rng(0).permutation(len(corpus.scores))[:BACKGROUND])
    logits = background.logits(head)
    doubted = np.clip(DOUBTED_MULTIPLE * np.mean(logits > 0), *DOUBTED_SHARES)
    background = background.take(logits <= np.quantile(logits, 1 - doubted))
    count = len(background.scores)
    weights = np.r_[np.ones(len(answers)), np.full(count, BACKGROUND_WEIGHT)]
    return _fit(judged.joined(background), np.r_[answers, np.zeros(count, bool)], weights, start, REACH)


def _fit(inputs: Inputs, answers: np.ndarray, weights: np.ndarray, start: np.ndarray, reach: float) -> np.ndarray:
    columns = np.column_stack([inputs.features, inputs.scores / np.float32(SCORE_SCALE)])
    centre = columns.mean(0)
    # Each weight is fitted in units of how far it may stray, so that one penalty serves all.
    reaches = np.r_[np.full(columns.shape[1] - 1, reach), KEYWORD_REACH, BIAS_REACH]
    design = (np.column_stack([columns - centre, np.ones(len(columns))]) * reaches).astype(np.float32)
    offsets, signs = inputs.logits(start), np.where(answers, 1, -1)

    def loss(moves: np.ndarray) -> tuple[float, np.ndarray]:
        agrees = expit(signs * (offsets + design @ moves.astype(np.float32)).astype(np.float64))
        # However sure the head is, a verdict may be a mistake: one cannot drag it far.
        likelihood = MISTAKES + (1 - 2 * MISTAKES) * agrees
        slopes = -weights * signs * (1 - 2 * MISTAKES) * agrees * (1 - agrees) / likelihood
        return moves @ moves / 2 - weights @ np.log(likelihood), slopes.astype(np.float32) @ design + moves

    options = {"maxiter": 100, "ftol": 1e-5}
    moves = reaches * minimize(loss, np.zeros(len(reaches)), jac=True, method="L-BFGS-B", options=options).x
    return start + np.r_[moves[:-1], 0, moves[-1] - moves[:-1] @ centre]
