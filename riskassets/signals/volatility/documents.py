"""A filing as the rankers see it, and what a ranker makes of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from riskassets.risks.context import COUNTED_ROLES

Numbers = NDArray[np.floating]
Places = NDArray[np.integer]
MIN_FILINGS_A_WORD = 2


@dataclass(frozen=True, eq=False)
class Document:
    words: Places  # of its captions and body, in order, as numbered by a `Dictionary`
    lengths: Places  # of its sentences, in words
    sentence_nos: Places
    shares: Numbers  # of each risk type

    @cached_property
    def bag(self) -> tuple[Places, Places]:
        """Its distinct words, and how often it uses each."""
        words, counts = np.unique(self.words, return_counts=True)
        return words, counts.astype(np.int32)


class Weights(NamedTuple):
    """Why a document has its score."""

    sentences: Numbers
    words: Numbers  # for each of its `bag`


class Ranker(Protocol):
    def scores(self, documents: Sequence[Document]) -> Numbers: ...


class ExplainingRanker(Ranker, Protocol):
    def weights(self, document: Document) -> Weights: ...

    def vectors(self, documents: Sequence[Document]) -> csr_array:
        """A row of length 1 for each."""


Fit = Callable[[Sequence[Document], Numbers], Ranker]  # from documents and their labels


class Dictionary:
    """Numbers words as they are met. It only names them: each ranker takes its `Vocabulary` from its own training."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def words(self) -> list[str]:
        return list(self._numbers)

    def document(self, sentences: pl.DataFrame, mentions: Places) -> Document:
        """From one filing's rows of `sentences`, and its count of each risk type."""
        counted = sentences.filter(pl.col("role").is_in(COUNTED_ROLES))
        found = counted["text"].str.to_lowercase().str.extract_all(r"\p{L}[\p{L}\d]+")
        lengths = found.list.len().to_numpy().astype(np.int32)
        words = found.explode().drop_nulls().to_arrow().cast("large_string").dictionary_encode()
        numbers = [self._numbers.setdefault(word, len(self._numbers)) for word in words.dictionary.to_pylist()]
        numbered = np.array(numbers, np.int32)[words.indices.to_numpy()]
        sentence_nos = counted["sentence_no"].to_numpy()[lengths > 0]
        return Document(numbered, lengths[lengths > 0], sentence_nos, mentions / max(len(counted), 1))


class Vocabulary:
    """The words that several training documents use, numbered from 1. Any other is 0."""

    def __init__(self, documents: Sequence[Document]) -> None:
        users = np.bincount(np.concatenate([document.bag[0] for document in documents]))
        known = np.flatnonzero(users >= MIN_FILINGS_A_WORD)
        self.users = np.r_[len(documents), users[known]]
        self._places = np.zeros(len(users) + 1, np.int32)
        self._places[known] = np.arange(len(known)) + 1

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, words: Places) -> Places:
        return self._places.take(words, mode="clip")
