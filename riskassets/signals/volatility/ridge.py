"""The linear rankers: ridge regression on TF-IDF, and on the risk counts."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, lsqr

from riskassets.signals.volatility.documents import Document, Numbers, Vocabulary, Weights

WORDS_PENALTY = 0.01
COUNTS_PENALTY = 20.0


def _ridge(features: csr_array | Numbers, labels: Numbers, penalty: float) -> tuple[Numbers, float]:
    """The coefficients and the intercept. Sparse features are centred without filling them in."""
    means, transposed = features.mean(0), features.T
    centred = LinearOperator(
        features.shape, lambda x: features @ x - means @ x, lambda y: transposed @ y - means * y.sum(), dtype=float
    )
    coefficients = lsqr(centred, labels - labels.mean(), penalty**0.5, atol=1e-5, btol=1e-5)[0]
    return coefficients, labels.mean() - means @ coefficients


class TfIdf:
    def __init__(self, documents: Sequence[Document], labels: Numbers) -> None:
        self._vocabulary = Vocabulary(documents)
        self._rarity = np.r_[0, 1 + np.log(len(documents) / self._vocabulary.users[1:])]
        self._coefficients, self._intercept = _ridge(self._matrix(documents), labels, WORDS_PENALTY)

    def scores(self, documents: Sequence[Document]) -> Numbers:
        return self._matrix(documents) @ self._coefficients + self._intercept

    def weights(self, document: Document) -> Weights:
        """What each adds to the score. A word's part is shared equally among its uses."""
        words, counts = document.bag
        of_words = self._values(document) * self._coefficients[self._vocabulary[words]]
        of_uses = (of_words / counts)[np.searchsorted(words, document.words)]
        return Weights(np.add.reduceat(of_uses, document.lengths.cumsum() - document.lengths), of_words)

    def vectors(self, documents: Sequence[Document]) -> csr_array:
        """TF-IDF, stretched so that a word counts in a cosine as much as it does in the score."""
        vectors = self._matrix(documents) * np.sqrt(np.abs(self._coefficients))
        return csr_array(vectors / np.sqrt((vectors**2).sum(1)).clip(1e-9)[:, None])

    def _values(self, document: Document) -> Numbers:
        words, counts = document.bag
        values = (1 + np.log(counts)) * self._rarity[self._vocabulary[words]]
        return values / max(float(np.linalg.norm(values)), 1e-9)

    def _matrix(self, documents: Sequence[Document]) -> csr_array:
        columns = [self._vocabulary[document.bag[0]] for document in documents]
        starts = np.cumsum([0, *map(len, columns)], dtype=np.int32)
        values = np.concatenate([self._values(document) for document in documents])
        return csr_array((values, np.concatenate(columns), starts), shape=(len(documents), len(self._vocabulary)))


class Counts:
    """On the root of each risk type's share, and the log of the section's length."""

    def __init__(self, documents: Sequence[Document], labels: Numbers) -> None:
        features = self._features(documents)
        self._spread = features.std(0).clip(0.001)
        self._coefficients, self._intercept = _ridge(features / self._spread, labels, COUNTS_PENALTY)

    def scores(self, documents: Sequence[Document]) -> Numbers:
        return self._features(documents) / self._spread @ self._coefficients + self._intercept

    @staticmethod
    def _features(documents: Sequence[Document]) -> Numbers:
        return np.array([np.r_[np.sqrt(document.shares), np.log(len(document.words))] for document in documents])
