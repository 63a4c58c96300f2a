"""The classifier: a hidden layer of radial units over the document vector, and a linear layer on top.

The top layer also sees the text's TF-IDF, since an average of hundreds of words loses the few that decide.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from riskassets.signals.examples import Examples, folds
from riskassets.signals.risk2vec.vectors import WordVectors, words_of

UNITS = 1000
FOLDS = 5
_ARRAYS = ("centre", "landmarks", "of_units", "idf", "of_terms", "bias")


@dataclass(frozen=True)
class Risk2Vec:
    """Plain arrays, so that a saved model holds no pickle. Weights have a column for each class."""

    classes: list[str]
    word_vectors: WordVectors
    centre: np.ndarray  # the mean document
    landmarks: np.ndarray  # the centres of the units
    of_units: np.ndarray
    terms: list[str]
    idf: np.ndarray
    of_terms: np.ndarray
    bias: np.ndarray

    @classmethod
    def fit(cls, examples: Examples, word_vectors: WordVectors, with_terms: bool = True) -> "Risk2Vec":
        averages = word_vectors.average(examples.texts)
        layer = Nystroem(gamma=1, n_components=min(UNITS, len(examples)), random_state=0)
        units = layer.fit_transform(normalize(averages - averages.mean(0)))
        tf_idf = TfidfVectorizer(analyzer=words_of, sublinear_tf=True, min_df=2 if len(examples) > 200 else 1)
        features = sparse.hstack([units, tf_idf.fit_transform(examples.texts) * float(with_terms)], format="csr")
        top = LinearSVC(C=1 if with_terms else 2, loss="hinge", tol=1e-2, max_iter=10_000, random_state=0)
        top.fit(features, examples.targets)
        learned = np.column_stack([top.coef_, top.intercept_]).T
        weights = np.zeros((len(learned), len(examples.classes)))
        weights[-1] = -np.inf  # a class that these examples lack is never chosen
        weights[:, top.classes_] = learned if len(top.classes_) > 2 else learned * [-1, 1]
        of_units, of_terms = np.split(weights[:-1], [units.shape[1]])
        return cls(
            examples.classes,
            word_vectors,
            averages.mean(0),
            layer.components_,
            layer.normalization_.T @ of_units,
            list(tf_idf.get_feature_names_out()),
            tf_idf.idf_,
            of_terms,
            weights[-1],
        )

    @classmethod
    def load(cls, folder: Path) -> "Risk2Vec":
        names = json.loads((folder / "words.json").read_bytes())
        with np.load(folder / "weights.npz") as stored:
            word_vectors = WordVectors(names.pop("words"), stored["vectors"])
            return cls(word_vectors=word_vectors, **names, **{name: stored[name] for name in _ARRAYS})

    def save(self, folder: Path) -> None:
        names = {"classes": self.classes, "words": self.word_vectors.words, "terms": self.terms}
        (folder / "words.json").write_text(json.dumps(names))
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        np.savez(folder / "weights.npz", vectors=self.word_vectors.vectors, **arrays)

    def margins(self, texts: Sequence[str]) -> np.ndarray:
        averages = self.word_vectors.average(texts)
        units = rbf_kernel(normalize(averages - self.centre), self.landmarks, gamma=1)
        tf_idf = TfidfVectorizer(analyzer=words_of, sublinear_tf=True, vocabulary=self.terms)
        tf_idf.idf_ = self.idf
        margins = units @ self.of_units + tf_idf.transform(texts) @ self.of_terms + self.bias
        return np.where(averages.any(1, keepdims=True), margins, np.nan)

    def answers(self, texts: Sequence[str]) -> np.ndarray:
        """The classes' probabilities; NaN for a text with no word that has a vector."""
        return softmax(self.margins(texts), axis=1)


def train(examples: Examples, word_vectors: WordVectors, with_terms: bool = True) -> tuple[Risk2Vec, np.ndarray]:
    """The model, and each example's probabilities by cross-validation: NaN where too little is left to learn from."""
    fold, margins = folds(examples.texts, FOLDS), np.full((len(examples), len(examples.classes)), np.nan)
    for held in (fold == number for number in set(fold)):
        if len(set(examples.targets[~held])) > 1 and held.mean() <= 0.5:
            margins[held] = Risk2Vec.fit(examples[~held], word_vectors, with_terms).margins(examples[held].texts)
    scale, model = _scale(margins, examples.targets), Risk2Vec.fit(examples, word_vectors, with_terms)
    scaled = replace(model, of_units=scale * model.of_units, of_terms=scale * model.of_terms, bias=scale * model.bias)
    return scaled, softmax(scale * margins, axis=1)


def _scale(margins: np.ndarray, targets: np.ndarray) -> float:
    """The factor that turns margins into honest probabilities."""
    rows = np.flatnonzero(np.isfinite(margins[np.arange(len(targets)), targets]))
    if not len(rows):
        return 1.0
    own = np.arange(len(rows)), targets[rows]
    return minimize_scalar(lambda scale: -log_softmax(scale * margins[rows], axis=1)[own].sum(), bounds=(0.1, 5)).x
