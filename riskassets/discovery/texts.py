"""What every method reads: a warehouse's risk factors, or the rows of a user's file."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskassets.errors import UserError
from riskassets.risks.model import Model
from riskassets.spreadsheet import read_table

Vectors = NDArray[np.float32]
FEWEST_TEXTS, TEXTS_PER_TOPIC = 20, 3


@dataclass(frozen=True)
class Texts:
    """`table` has `text_id` (the same on every run), `caption` (maybe empty) and `text`, which starts with the caption.

    Risk factors also have `filing_id`, `factor_no`, `cik`, `filing_year` and `input_key`; a file's rows have its `id`.
    """

    table: pl.DataFrame
    source: str  # for messages
    model: Model
    embedder: Callable[[pl.DataFrame], Vectors]  # of any rows of `table`

    def __len__(self) -> int:
        return len(self.table)

    @property
    def are_risk_factors(self) -> bool:
        return "filing_id" in self.table

    @cached_property
    def embeddings(self) -> Vectors:
        """A row of length 1 for each text."""
        return self.embedder(self.table)

    def embed(self, phrases: Sequence[str]) -> Vectors:
        """Any other words, such as a topic's name, in the same space."""
        return unit(self.model.embed(phrases))

    def take(self, rows: Sequence[int] | NDArray[np.integer]) -> "Texts":
        return Texts(self.table[np.asarray(rows, np.int64)], self.source, self.model, self.embedder)

    def shuffled_rows(self, seed: int) -> NDArray[np.intp]:
        """Adding texts does not reorder the others, so an LLM's cached answers stay of use."""
        lots = [zlib.crc32(f"{name}:{seed}".encode()) * 2654435761 % 2**32 for name in self.table["text_id"]]
        return np.argsort(lots, kind="stable")

    def sample(self, size: int | None, seed: int) -> "Texts":
        """At most `size` texts, shuffled."""
        return self.take(self.shuffled_rows(seed)[:size])

    def distinct(self, seed: int) -> "Texts":
        """Shuffled, and each text once: a company that repeats itself every year has said one thing."""
        rows = self.shuffled_rows(seed)
        return self.take(rows[self.table["text"][rows].is_first_distinct().to_numpy()])

    def topic_count(self, given: int | None, most: int, method: str) -> int:
        """How many topics to look for, if there are texts enough. Even one filing speaks of many risks."""
        self.require(
            max(FEWEST_TEXTS, TEXTS_PER_TOPIC * (given or 0)), f"{method} with {given} topics" if given else method
        )
        return given or min(most, round((1.4 if self.are_risk_factors else 0.6) * self.table["text"].n_unique() ** 0.5))

    def require(self, count: int, method: str) -> None:
        if (different := self.table["text"].n_unique()) < count:
            needed = f"{method} needs at least {count:,} different texts"
            raise UserError(f"Too little data: {needed}, and {self.source} has {different:,}")


def read_texts(path: Path, model: Model) -> Texts:
    """A text's id is its place among the texts, which is the same however the file was saved."""
    rows = [row for row in read_table(path, ["text"], ["caption", "id"]) if row["text"]]
    records = [
        (str(number), row["id"], row["caption"], _under(row["caption"], row["text"]))
        for number, row in enumerate(rows, 1)
    ]
    table = pl.DataFrame(records, dict.fromkeys(("text_id", "id", "caption", "text"), pl.String), orient="row")
    return Texts(table, str(path), model, lambda part: unit(model.embed(part["text"].to_list())))


def unit(vectors: np.ndarray) -> Vectors:
    vectors = vectors.astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)


def _under(caption: str, text: str) -> str:
    return text if text.startswith(caption) else f"{caption}\n{text}"
