"""Learning the shipped calibration, for all types at once, from excerpts in which every sentence is labelled."""

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.special import expit

from riskassets.risks.calibration import (
    CURVE,
    Calibration,
    head_logits,
    own_logits,
    precision_recall_curve,
)
from riskassets.risks.keywords import SCORE_SCALE, keyword_scores, list_embeddings
from riskassets.risks.model import Model
from riskassets.risks.verdicts import Evidence
from riskassets.risks.verification import MIN_VERDICTS

PULL = 3000.0  # how strongly a head is held to the model's own logit
CANDIDATES = np.arange(30, 71, 2) / 100
BORROWED_MENTIONS = 500  # a rare type's threshold leans on this much evidence from all types together


def has_enough(evidence: Evidence) -> np.ndarray:
    """For each type, whether its verdicts can both teach it and verify it."""
    sides = (evidence.answers[evidence.held_out], evidence.answers[~evidence.held_out])
    return np.all([(side == answer).sum(0) >= MIN_VERDICTS for side in sides for answer in (0, 1)], axis=0)


def calibrate(taxonomy: pl.DataFrame, keyword_lists: pl.DataFrame, evidence: Evidence, model: Model) -> Calibration:
    """`evidence` has a column for each type of `taxonomy`, and `keyword_lists` a list, in the same order."""
    types = taxonomy["risk_type"].to_list()
    embeddings = model.embed(evidence.texts)
    readings = [reading for _, reading in model.read(embeddings, evidence.spans)]
    features = np.concatenate([reading.features for reading in readings])
    own = np.concatenate([own_logits(reading.mention, types, model) for reading in readings])
    scores = keyword_scores(embeddings, list_embeddings(keyword_lists, model))

    learn, check = ~evidence.held_out, evidence.held_out
    heads = _fit_heads(features[learn], scores[learn], own[learn], evidence.answers[learn])
    answers = evidence.answers[check]
    slope, shift = _fit_scale(head_logits(heads, features[check], scores[check], own[check]), answers)
    heads *= slope
    heads[:, -1] += shift
    probabilities = expit(head_logits(heads, features[check], scores[check], own[check])).round(3)
    thresholds = _choose_thresholds(probabilities, answers)

    called = (probabilities >= thresholds) & (answers >= 0)
    hits, enough = (called & (answers == 1)).sum(0), has_enough(evidence)
    precision = hits / called.sum(0).clip(1)
    curves = [
        precision_recall_curve(p, a == 1, (a >= 0) * 1.0) for p, a in zip(probabilities.T, answers.T, strict=True)
    ]
    keywords = keyword_lists.group_by("risk_type").agg(keywords=pl.struct("keyword", "weight"))
    table = taxonomy.join(keywords, on="risk_type", maintain_order="left").with_columns(
        head=pl.Series(heads.astype(np.float32)),
        threshold=thresholds,
        precision=pl.Series(np.where(enough, precision.round(3), np.nan), nan_to_null=True),
        recall=pl.Series(np.where(enough, (hits / (answers == 1).sum(0).clip(1)).round(3), np.nan), nan_to_null=True),
        verdicts=(answers >= 0).sum(0),
        yes_verdicts=(answers == 1).sum(0),
        verified_by=pl.Series(np.where(enough, evidence.given_by, "not verified: too few verdicts")),
        usable=True,
        model=pl.lit(model.version),
        curve=pl.Series(curves, dtype=CURVE),
    )
    return Calibration(table)


def _fit_heads(features: np.ndarray, scores: np.ndarray, own: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """A logistic regression for each type, which starts from the model's own logit."""
    centre = features.sum(0) / max(len(features), 1)
    features = features - centre
    start = np.zeros((own.shape[1], features.shape[1] + 3))
    start[:, -2] = 1
    # Each weight is fitted in units of how far it may stray, so that one penalty serves all.
    reach = np.full_like(start, PULL**-0.5)
    reach[:, -3:] *= (10, 1, 10)
    judged, yes = answers >= 0, answers == 1

    def loss(moves: np.ndarray) -> tuple[float, np.ndarray]:
        heads = (start + reach * moves.reshape(start.shape)).astype(np.float32)
        logits = head_logits(heads, features, scores, own)
        errors = (expit(logits) - yes) * judged
        rest = [(errors * scores).sum(0) / SCORE_SCALE, (errors * own).sum(0), errors.sum(0)]
        gradient = np.column_stack([errors.T @ features, *rest]) * reach
        surprise = ((np.logaddexp(0, logits) - logits * yes) * judged).sum(dtype=np.float64)
        return surprise + moves @ moves / 2, gradient.ravel() + moves

    moves = minimize(loss, np.zeros(start.size), jac=True, method="L-BFGS-B", options={"maxiter": 100, "ftol": 1e-6}).x
    heads = start + reach * moves.reshape(start.shape)
    heads[:, -1] -= heads[:, :-3] @ centre
    return heads


def _fit_scale(logits: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """The slope and shift that make the logits' probabilities true of the held-out verdicts."""
    logits, yes = logits[answers >= 0], answers[answers >= 0]

    def loss(line: np.ndarray) -> float:
        scaled = line[0] * logits + line[1]
        return (np.logaddexp(0, scaled) - scaled * yes).sum() + 20 * (line[0] - 1) ** 2 + 2 * line[1] ** 2

    return minimize(loss, [1.0, 0.0], method="Nelder-Mead").x


def _choose_thresholds(probabilities: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """For each type, the candidate with the best F1; of equals, the one nearest a half."""
    candidates = CANDIDATES[np.argsort(np.abs(CANDIDATES - 0.5), kind="stable")]
    called = (probabilities >= candidates[:, None, None]) & (answers >= 0)
    hits, sizes = (called & (answers == 1)).sum(1), called.sum(1) + (answers == 1).sum(0)
    borrowed = BORROWED_MENTIONS / max((answers == 1).sum(), 1)
    f1 = (hits + borrowed * hits.sum(1, keepdims=True)) / (sizes + borrowed * sizes.sum(1, keepdims=True)).clip(1)
    return candidates[f1.argmax(0)]
