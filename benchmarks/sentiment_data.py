"""The sentiment benchmarks' data, each set cut into five folds. Fold 0 is the test rows.

DATA holds phrasebank/Sentences_{50,All}Agree.txt, fiqa/task1_{headline,post}_ABSA_train.json and
covid_finance/covid_fci.csv.gz. Duplicates are removed, and near copies share a fold.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from riskassets.signals.examples import Examples, folds, wording

FOLDS = 5


def labelled(data: Path, name: str) -> list[tuple]:
    if name == "fiqa":
        items = [item for file in sorted(data.glob("fiqa/*.json")) for item in json.loads(file.read_bytes()).values()]
        return [(item["sentence"], float(target["sentiment_score"])) for item in items for target in item["info"]]
    if name == "covid":
        table = pl.read_csv(data / "covid_finance/covid_fci.csv.gz", infer_schema=False)
        table = table.select(pl.col("Details of the measure", "Level 1 policy measures").str.strip_chars())
        return [row for row in table.rows() if all(row)]
    agreement = {"phrasebank": "50", "phrasebank-all": "All"}[name]
    lines = (data / f"phrasebank/Sentences_{agreement}Agree.txt").read_text("latin-1").strip().split("\n")
    return [tuple(line.rsplit("@", 1)) for line in lines]


@cache
def dataset(data: Path, name: str) -> tuple[Examples, np.ndarray]:
    examples = Examples.of(labelled(data, name))
    if name != "phrasebank-all":
        return examples, folds(examples.texts, FOLDS)
    # The sets are nested, so a sentence has the same fold in both.
    whole, fold = dataset(data, "phrasebank")
    fold_of = dict(zip(map(wording, whole.texts), fold, strict=True))
    return examples, np.array([fold_of.get(wording(text), 1) for text in examples.texts])


def split(data: Path, name: str, held: int, validating: bool = False) -> tuple[Examples, Examples]:
    """The rows to learn from, and those of fold `held`. When validating, fold 0 is in neither."""
    examples, fold = dataset(data, name)
    learning, testing = examples[(fold != held) & ((fold != 0) | (not validating))], examples[fold == held]
    if name == "fiqa":  # scored as published: once for each company that a sentence names
        tested = set(map(wording, testing.texts))
        texts, scores = zip(*(row for row in labelled(data, name) if wording(row[0]) in tested), strict=True)
        testing = Examples(list(texts), np.array(scores), [])
    return learning, testing
