import numpy as np
from scipy.special import expit

from riskassets.risks.verification import corpus_weights, measure, stratified_sample


def test_the_intervals_of_a_stratified_sample_cover_the_corpus_figures():
    covered = []
    for seed in range(60):
        random = np.random.default_rng(seed)
        logits = random.normal(-12, 6, 10_000)
        truth, called = random.random(len(logits)) < expit(logits), logits >= 0
        strata = list(stratified_sample(logits, 0.5, 90))
        rows = np.concatenate([sample for _, sample in strata])
        weights = np.concatenate([np.full(len(sample), size / len(sample)) for size, sample in strata])
        assert len(set(rows)) == 90
        got = measure(expit(logits[rows]), truth[rows], weights, 0.5)
        real = {"precision": truth[called].mean(), "recall": called[truth].mean()}
        covered.append([got[f"{name}_low"] <= value <= got[f"{name}_high"] for name, value in real.items()])
    assert (np.mean(covered, axis=0) >= 0.85).all()


def test_verdicts_on_easy_sentences_do_not_flatter_the_precision():
    probabilities = np.r_[np.full(36, 0.99), np.full(4, 0.6)]
    answers = np.r_[np.ones(37, bool), np.zeros(3, bool)]
    weights = corpus_weights(probabilities, np.r_[np.full(50, 0.99), np.full(50, 0.6), np.zeros(900)], 0.5)
    assert measure(probabilities, answers, weights, 0.5)["precision"] == 0.625


def test_two_mentions_verify_nothing():
    assert measure(np.array([0.9, 0.9, 0.1]), np.array([True, True, False]), np.ones(3), 0.5) == {}
