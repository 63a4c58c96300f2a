"""The ways of assigning texts to topics, compared on labelled texts: F1 for each topic, time and tokens."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from riskassets.discovery.assigning import MATCH, Scores
from riskassets.discovery.named import NAME_CHARACTERS, Topic
from riskassets.discovery.texts import Texts, read_texts
from riskassets.errors import UserError
from riskassets.llm import LLM
from riskassets.risks.model import Model
from riskassets.risks.taxonomy import type_name
from riskassets.spreadsheet import read_table

MAX_LABELS = 100


@dataclass(frozen=True)
class Labelled:
    texts: Texts
    names: list[str]
    truth: np.ndarray  # for each text and name


def read_labelled(path: Path, model: Model, sample: int, seed: int) -> Labelled:
    """`labels` holds a text's topics with `;` or `|` between them, or as a data frame writes a list; or nothing."""
    rows = [row for row in read_table(path, ["text", "labels"]) if row["text"]]
    labels, names = [], dict[str, str]()
    for row in rows:
        own = {type_name(name): name for name in _labels(row["labels"]) if type_name(name)}
        if any(len(name) > NAME_CHARACTERS for name in own.values()):
            raise UserError(
                f"{path}, line {row.line}: a label has over {NAME_CHARACTERS} characters; put ; between labels"
            )
        labels.append(own)
        names = own | names
    if not 0 < len(names) <= MAX_LABELS:
        raise UserError(
            f"{path} has {len(names):,} different labels, not 1 to {MAX_LABELS}; put ; between a text's labels"
        )
    texts, keys = read_texts(path, model), sorted(names)
    chosen = texts.shuffled_rows(seed)[:sample]
    truth = np.array([[key in labels[row] for key in keys] for row in chosen])
    return Labelled(texts.take(chosen), [names[key] for key in keys], truth)


def _labels(cell: str) -> list[str]:
    if cell.startswith("[") and cell.endswith("]"):
        parts = [part[1:-1] for part in re.findall("'[^']*'|\"[^\"]*\"", cell)] or cell[1:-1].split(",")
    else:
        parts = re.split("[;|\n]", cell)
    return [" ".join(part.split()) for part in parts]


def compare(
    ways: Mapping[str, Callable[[Sequence[Topic], Texts], Scores]],
    topics: Sequence[Topic],
    labelled: Labelled,
    llm: LLM,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A row for each way and topic, and one for each way. A pair that got no answer is left out of its figures."""
    counts, costs = [], []
    for way, score in ways.items():
        before, started, started_cpu = llm.usage, time.perf_counter(), time.process_time()
        scores = score(topics, labelled.texts)
        seconds, cpu_seconds, used = (
            time.perf_counter() - started,
            time.process_time() - started_cpu,
            llm.usage - before,
        )
        costs.append((way, seconds, cpu_seconds, used.calls, used.tokens, used.cached))
        answered, said = ~np.isnan(scores), scores >= MATCH
        tallies = {
            "texts": answered,
            "labelled": labelled.truth & answered,
            "found": said,
            "right": said & labelled.truth,
        }
        counts.append(
            pl.DataFrame({"way": way, "topic": labelled.names} | {n: t.sum(axis=0) for n, t in tallies.items()})
        )
    right, found, true = pl.col("right"), pl.col("found"), pl.col("labelled")
    by_topic = (
        pl.concat(counts)
        .with_columns(
            precision=right / found,
            recall=right / true,
            accuracy=1 - (found + true - 2 * right) / pl.col("texts"),
            f1=pl.when(true > 0).then(2 * right / (found + true)),
        )
        .fill_nan(None)
    )
    overall = (
        by_topic.group_by("way", maintain_order=True)
        .agg(micro_f1=2 * right.sum() / (found.sum() + true.sum()), macro_f1=pl.col("f1").mean())
        .fill_nan(None)
    )
    spent = pl.DataFrame(costs, ["way", "seconds", "cpu_seconds", "calls", "tokens", "cached"], orient="row")
    rounded = pl.col(pl.Float64).round(3)
    return by_topic.with_columns(rounded), overall.join(spent, "way", maintain_order="left").with_columns(rounded)
