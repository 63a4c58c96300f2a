"""Sentences read in their context, to learn a risk type from."""

import zlib
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from riskassets.risks.calibration import head_logits, rounded_probabilities
from riskassets.risks.context import context_spans
from riskassets.risks.keywords import KeywordScores, keyword_scores
from riskassets.risks.model import Embeddings, Model
from riskassets.risks.words import WORD_SLOTS, word_features

HELD_OUT_ONE_IN = 3
MIN_COMPANIES = 12  # with fewer, sentences are held out in the place of companies


class Inputs(NamedTuple):
    """What one type's head is given, a row for each sentence."""

    features: NDArray[np.float32]
    scores: KeywordScores
    own: NDArray[np.float32]  # the model's logit, for a type that it was trained on
    words: csr_array

    def take(self, rows: np.ndarray) -> "Inputs":
        return Inputs(self.features[rows], self.scores[rows], self.own[rows], self.words[rows])

    def joined(self, other: "Inputs") -> "Inputs":
        return Inputs(
            np.concatenate([self.features, other.features]),
            np.concatenate([self.scores, other.scores]),
            np.concatenate([self.own, other.own]),
            vstack([self.words, other.words], "csr"),
        )

    def logits(self, head: np.ndarray) -> np.ndarray:
        words, rest = np.split(head.astype(np.float32), [WORD_SLOTS])
        logits = head_logits(rest[None], self.features, self.scores[:, None], self.own[:, None])
        return logits[:, 0] + self.words @ words

    def probabilities(self, head: np.ndarray) -> np.ndarray:
        return rounded_probabilities(self.logits(head).astype(np.float64))


@dataclass(frozen=True)
class Pool:
    sentences: pl.DataFrame  # text, caption, cik
    embeddings: Embeddings
    features: NDArray[np.float32]
    mention: NDArray[np.float32]
    held_out: NDArray[np.bool_]  # rows that only ever verify

    @classmethod
    def read(
        cls, factors: pl.DataFrame, embeddings: Embeddings, model: Model, rows: NDArray[np.intp] | None = None
    ) -> "Pool":
        """Reads `rows` of whole risk factors, as `context_spans` takes them; by default, each distinct text once."""
        rows = np.flatnonzero(factors["text"].is_first_distinct().to_numpy()) if rows is None else rows
        spans = context_spans(factors)
        if "alone" in factors:
            spans[factors["alone"].to_numpy()] = 0
        features, mention = zip(*(reading[:2] for _, reading in model.read(embeddings, spans, rows)), strict=True)
        sentences = with_captions(factors).select("text", "caption", "cik")[rows]
        return cls(sentences, embeddings[rows], np.concatenate(features), np.concatenate(mention), held_out(sentences))

    def __len__(self) -> int:
        return len(self.sentences)

    def take(self, rows: NDArray[np.intp]) -> "Pool":
        return Pool(*(getattr(self, field.name)[rows] for field in fields(self)))

    @cached_property
    def words(self) -> csr_array:
        return word_features(self.sentences["text"])

    def inputs(self, keyword_list: Embeddings, trained_as: int | None = None) -> Inputs:
        """For the type with this list's embedding, and this column among the model's own types."""
        own = np.zeros(len(self), np.float32) if trained_as is None else self.mention[:, trained_as]
        return Inputs(self.features, keyword_scores(self.embeddings, keyword_list)[:, 0], own, self.words)


def with_captions(factors: pl.DataFrame) -> pl.DataFrame:
    captions = factors.filter(role="caption").group_by("factor").agg(caption=pl.col("text").str.join(" "))
    return factors.join(captions, on="factor", how="left", maintain_order="left").with_columns(
        pl.col("caption").fill_null("")
    )


def held_out(sentences: pl.DataFrame) -> NDArray[np.bool_]:
    """A third of the companies, as a company repeats its own wording; or a third of the texts."""
    by_company = sentences["cik"].drop_nulls().n_unique() >= MIN_COMPANIES
    names = (str((by_company and cik) or text) for cik, text in sentences.select("cik", "text").iter_rows())
    return np.array([zlib.crc32(name.encode()) % HELD_OUT_ONE_IN == 0 for name in names], bool)
