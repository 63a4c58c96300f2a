"""Learning one type's probability from a few hundred verdicts, some of them wrong.

A head here is a weight for each word slot, then a calibration's head.
"""

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.special import expit

from riskassets.risks.keywords import SCORE_SCALE
from riskassets.risks.pool import Inputs
from riskassets.risks.words import WORD_SLOTS, rarity, word_features

THRESHOLD = 0.4
MISTAKES = 0.05  # the share of verdicts that are taken to be wrong
REACH = 0.1  # how far a feature's weight may stray
TRAINED_REACH = 0.05  # from a shipped head, which rests on far more sentences
WORD_REACH = 0.65  # times the word's rarity
LISTED_WEIGHT = 1.0  # of the keyword list's own words
KEYWORD_WEIGHT, KEYWORD_REACH = 3.0, 3.0
BIAS_REACH = 5.0
BACKGROUND = 1500  # unjudged sentences that stand in for the corpus, most of which is about something else
BACKGROUND_WEIGHT = 0.15
# The likeliest of them are not taken for noes: this many times the mentions, within these shares.
DOUBTED_MULTIPLE, DOUBTED_SHARES = 3, (0.1, 0.7)


def starting_head(keywords: pl.DataFrame, sentences: Inputs) -> np.ndarray:
    """Before any verdict: the keyword score, and the words of the type's name and list, the rare ones most."""
    phrases = word_features([keywords["risk_type"][0], *keywords["keyword"]]).toarray() > 0
    rarities = rarity(sentences.words)
    listed = (phrases * np.r_[1, keywords["weight"].to_numpy()][:, None]).max(0) * rarities
    words = LISTED_WEIGHT * rarities * listed / max(np.linalg.norm(listed), 1)
    return np.r_[words, np.zeros(sentences.features.shape[1]), KEYWORD_WEIGHT, 0, 0]


def learn_head(judged: Inputs, answers: np.ndarray, corpus: Inputs, keywords: pl.DataFrame) -> np.ndarray:
    """A logistic regression that starts from the keyword list."""
    background = corpus.take(np.random.default_rng(0).permutation(len(corpus.scores))[:BACKGROUND])
    around = judged.joined(background)
    start, word_reaches = starting_head(keywords, around), WORD_REACH * rarity(around.words)
    start[-1] = -judged.logits(start).mean()
    head = _fit(judged, answers, np.ones(len(answers)), start, REACH, word_reaches)
    if not len(corpus.scores):
        return head
    logits = background.logits(head)
    doubted = np.clip(DOUBTED_MULTIPLE * np.mean(logits > 0), *DOUBTED_SHARES)
    noes = background.take(np.flatnonzero(logits <= np.quantile(logits, 1 - doubted)))
    weights = np.r_[np.ones(len(answers)), np.full(len(noes.scores), BACKGROUND_WEIGHT)]
    answers = np.r_[answers, np.zeros(len(noes.scores), bool)]
    return _fit(judged.joined(noes), answers, weights, start, REACH, word_reaches)


def adjust_head(judged: Inputs, answers: np.ndarray, shipped: list[float]) -> np.ndarray:
    no_words = np.zeros(WORD_SLOTS)
    return _fit(judged, answers, np.ones(len(answers)), np.r_[no_words, shipped], TRAINED_REACH, no_words)


def _fit(
    inputs: Inputs, answers: np.ndarray, weights: np.ndarray, start: np.ndarray, reach: float, word_reaches: np.ndarray
) -> np.ndarray:
    columns = np.column_stack([inputs.features, inputs.scores / np.float32(SCORE_SCALE)])
    centre, slots = columns.mean(0), np.unique(inputs.words.indices)
    # Each weight is fitted in units of how far it may stray, so that one penalty serves all.
    reaches = np.r_[np.full(columns.shape[1] - 1, reach), KEYWORD_REACH, BIAS_REACH]
    design = (np.column_stack([columns - centre, np.ones(len(columns))]) * reaches).astype(np.float32)
    words, dense = (inputs.words[:, slots] * word_reaches[slots]).tocsr(), len(reaches)
    offsets, signs = inputs.logits(start), np.where(answers, 1, -1)

    def loss(moves: np.ndarray) -> tuple[float, np.ndarray]:
        agrees = expit(signs * (offsets + design @ moves[:dense].astype(np.float32) + words @ moves[dense:]))
        # However sure the head is, a verdict may be a mistake: one cannot drag it far.
        likelihood = MISTAKES + (1 - 2 * MISTAKES) * agrees
        slopes = -weights * signs * (1 - 2 * MISTAKES) * agrees * (1 - agrees) / likelihood
        gradient = np.r_[slopes.astype(np.float32) @ design, words.T @ slopes]
        return moves @ moves / 2 - weights @ np.log(likelihood), gradient + moves

    options = {"maxiter": 100, "ftol": 1e-5}
    found = minimize(loss, np.zeros(dense + len(slots)), jac=True, method="L-BFGS-B", options=options).x
    moves, word_moves = reaches * found[:dense], np.zeros(WORD_SLOTS)
    word_moves[slots] = word_reaches[slots] * found[dense:]
    return start + np.r_[word_moves, moves[:-1], 0, moves[-1] - moves[:-1] @ centre]
