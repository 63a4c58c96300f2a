"""Labelled texts, cut so that no text is tested on after its near copy was learned from."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import accuracy_score, f1_score, log_loss, mean_squared_error, r2_score
from sklearn.neighbors import radius_neighbors_graph

NEAR_COPY = 0.8  # the cosine of two texts' TF-IDF vectors


@dataclass(frozen=True)
class Examples:
    texts: list[str]
    targets: np.ndarray  # places in `classes`, or scores where there are no classes
    classes: list[str]

    @classmethod
    def of(cls, labelled: Iterable[tuple[str, Any]]) -> "Examples":
        """Each text once: with its mean score, or its commonest class. One whose classes tie is left out."""
        copies = defaultdict(list)
        for text, label in labelled:
            copies[wording(text)].append((text, label))
        kept: dict[str, Any] = {}
        for same in copies.values():
            texts, labels = zip(*same, strict=True)
            votes: Counter[Any] = Counter(labels)
            (commonest, most), *others = votes.most_common()
            if isinstance(commonest, float):
                kept[texts[0]] = np.mean(labels)
            elif not others or others[0][1] < most:
                kept[texts[0]] = commonest
        classes = sorted({label for label in kept.values() if isinstance(label, str)})
        return cls(list(kept), np.array([classes.index(one) if classes else one for one in kept.values()]), classes)

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, rows: np.ndarray) -> "Examples":
        return Examples([self.texts[row] for row in np.arange(len(self))[rows]], self.targets[rows], self.classes)

    def quality(self, answers: np.ndarray) -> dict[str, float]:
        """Of a model's answers: a row for each text, of the classes' probabilities or of the one score."""
        if not self.classes:
            return {"mse": mean_squared_error(self.targets, answers), "r2": r2_score(self.targets, answers)}
        return {
            "accuracy": accuracy_score(self.targets, answers.argmax(1)),
            "macro_f1": f1_score(self.targets, answers.argmax(1), average="macro"),
            "cross_entropy": log_loss(self.targets, answers, labels=np.arange(len(self.classes))),
        }


def wording(text: str) -> str:
    """The same for texts that differ only in case, spacing and punctuation. A number keeps its sign."""
    return " ".join(re.findall(r"(?:(?<!\w)[-+](?=\d))?\w+", text.casefold())) or text


def near_copies(texts: Sequence[str]) -> np.ndarray:
    """A number for each text, which it shares with its near copies."""
    vectors = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+|^\W+$").fit_transform(texts)
    return connected_components(radius_neighbors_graph(vectors, 1 - NEAR_COPY, metric="cosine"))[1]


def folds(texts: Sequence[str], count: int) -> np.ndarray:
    """A random fold for each text. Near copies share theirs."""
    groups = near_copies(texts)
    return np.random.default_rng(0).permutation(groups.max() + 1)[groups] % count
