"""Scores risk2vec on adverse-media articles, and asks whether its own word vectors beat generic ones.

usage: python benchmarks/risk2vec.py adverse_media.csv.gz [--generic VECTORS] [--warehouse DIR] [--validate]

The file has split (train, or else test), label, title and article. Training articles that are near copies of a test
article are left out. VECTORS is in word2vec's binary format. With --warehouse, some are also learned from 10-Ks.
The settings were chosen by cross-validation on the training rows, which is all that --validate prints.
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np
import polars as pl
from gensim.models import KeyedVectors
from scipy.stats import binomtest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from riskassets.signals.examples import Examples, folds, near_copies
from riskassets.signals.risk2vec.model import FOLDS, train
from riskassets.signals.risk2vec.vectors import WordVectors, words_of
from riskassets.steps.classifiers import unlabelled_text
from riskassets.store.warehouse import Warehouse

FILING_SENTENCES = 20_000  # about as many words as the articles


def split(file: Path) -> tuple[Examples, Examples]:
    table = pl.read_csv(file, infer_schema=False).fill_null("")
    table = table.with_columns(text=pl.format("{}. {}", "title", "article"), is_test=pl.col("split") != "train")
    table = table.with_columns(group=near_copies(table["text"].to_list()))
    learning, testing = table.filter(~pl.col("is_test").any().over("group")), table.filter("is_test")
    examples = Examples.of(learning.select("text", "label").rows())
    targets = np.array([examples.classes.index(label) for label in testing["label"]])
    return examples, Examples(testing["text"].to_list(), targets, examples.classes)


def generic(file: Path) -> WordVectors:
    stored = KeyedVectors.load_word2vec_format(file, binary=True)
    words = [word for word in stored.index_to_key if words_of(word) == [word]]
    return WordVectors(words, stored[words] - stored[words].mean(0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("articles", type=Path)
    parser.add_argument("--generic", type=Path)
    parser.add_argument("--warehouse", type=Path)
    parser.add_argument("--validate", action="store_true")
    arguments = parser.parse_args()
    learning, testing = split(arguments.articles)
    print(f"{len(learning)} articles to learn from, {len(testing)} to test on")
    wrong = {}

    def report(name: str, validated: np.ndarray, tested: np.ndarray) -> None:
        line = f"{name}: cross-validated error {(validated != learning.targets).mean():.1%}"
        wrong[name] = np.r_[validated != learning.targets, tested != testing.targets]
        if not arguments.validate:
            errors = binomtest(int((tested != testing.targets).sum()), len(testing))
            low, high = errors.proportion_ci(method="wilson")
            line += f", test error {errors.statistic:.1%} ({low:.1%} to {high:.1%})"
        print(line, flush=True)

    def try_vectors(name: str, vectors: WordVectors) -> None:
        for with_terms in (True, False):
            model, answers = train(learning, vectors, with_terms)
            tested = model.answers(testing.texts).argmax(1)
            report(f"{name}, {'with TF-IDF' if with_terms else 'alone'}", answers.argmax(1), tested)

    started, cpu = time.monotonic(), time.process_time()
    own = WordVectors.learn(learning.texts)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"vectors: {time.monotonic() - started:.0f} s, {time.process_time() - cpu:.0f} CPU-s, {peak:.1f} GB")
    try_vectors("own vectors", own)
    if arguments.warehouse:
        sentences = unlabelled_text(Warehouse(arguments.warehouse), None, FILING_SENTENCES)
        try_vectors("vectors of 10-Ks", WordVectors.learn(sentences))
    if arguments.generic:
        try_vectors("generic vectors", generic(arguments.generic))
    cut = PredefinedSplit(folds(learning.texts, FOLDS))
    for classifier in (LogisticRegression(), LinearSVC(loss="hinge", max_iter=10_000, random_state=0)):
        baseline = make_pipeline(TfidfVectorizer(analyzer=words_of, sublinear_tf=True, min_df=2), classifier)
        validated = cross_val_predict(baseline, learning.texts, learning.targets, cv=cut)
        tested = baseline.fit(learning.texts, learning.targets).predict(testing.texts)
        report(f"TF-IDF, {type(classifier).__name__}", validated, tested)

    for a, b in [("own vectors, alone", "generic vectors, alone"), ("own vectors, with TF-IDF", "TF-IDF, LinearSVC")]:
        if b in wrong and not arguments.validate:
            only_a, only_b = int((wrong[a] & ~wrong[b]).sum()), int((wrong[b] & ~wrong[a]).sum())
            chance = binomtest(only_a, only_a + only_b).pvalue
            print(f"Of all articles, wrong only by {a}: {only_a}; only by {b}: {only_b} (p = {chance:.2f})")


if __name__ == "__main__":
    main()
