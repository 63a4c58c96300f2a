"""What a method is given beside its texts, and what it gives back."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

import polars as pl

from riskassets.llm import LLM

Progress = Callable[[str, str], AbstractContextManager[Callable[[int, int], None]]]


@dataclass(frozen=True)
class Tools:
    seed: int
    llm: LLM | None  # never None for a method that needs one, except in its `estimate`
    taxonomy: pl.DataFrame  # the warehouse's types, as `risks.taxonomy.TAXONOMY_SCHEMA`
    progress: Progress  # with progress(label, unit) as advance: advance(done, total)


@dataclass(frozen=True)
class Discovery:
    """`topics` has `topic_no` (from 1) and `label`, and may have `description`, `words` (a list), `map_x` and `map_y`.

    `assignments` has `text_id` and `topic_no`: one row for each text that was read, with null for an outlier.
    A topic without `words` gets those that set its texts apart.
    """

    topics: pl.DataFrame
    assignments: pl.DataFrame
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)  # each is written as NAME.csv
    files: dict[str, bytes] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # lines for the user
