"""Ten risk types that the model has never seen, each learned from its definition and 300 simulated verdicts.

usage: new_types.py MODEL --labels DIR [--seeds N] [--tuning]

MODEL is the folder that left_out_model.py wrote. A verdict is the sentence's train label, wrong 5% of the time.
There is no LLM here, so a type's keyword list is its definition alone. A type whose counts would be null scores 0
in f1, and what it finds in f1_if_counted.
--tuning scores on companies held out of the train labels, so that settings are never chosen on dev.
"""

import argparse
import zlib
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import binomtest
from threadpoolctl import threadpool_limits

from riskassets.risks.asking import VERDICTS_PER_TYPE, gather_verdicts
from riskassets.risks.keywords import list_embeddings
from riskassets.risks.model import Model
from riskassets.risks.pool import Pool
from riskassets.risks.taxonomy import shipped_taxonomy
from riskassets.risks.user_types import learn_type
from riskassets.risks.words import WORD_SLOTS
from riskassets.training.labels import is_held_out, of_companies, read_excerpts

WRONG = 0.05
SEARCH_STEPS = 10


class Labelled:
    def __init__(self, excerpts: pl.DataFrame, model: Model, distinct: bool) -> None:
        rows = np.flatnonzero(excerpts["text"].is_first_distinct()) if distinct else np.arange(len(excerpts))
        self.pool = Pool.read(excerpts, model.embed(excerpts["text"].to_list()), model, rows)
        self.types = excerpts["types"][rows]
        self.rows = {text: row for row, text in enumerate(self.pool.sentences["text"])}

    def truth(self, name: str) -> np.ndarray:
        return self.types.list.contains(name).to_numpy()


def binary_search(scores: np.ndarray, verdicts: np.ndarray, random: np.random.Generator) -> float:
    """The paper's search for a cosine threshold: down where most sentences at a score are yes, else up."""
    low, high, jitter = float(scores.min()), float(scores.max()), random.random(len(scores)) / 100
    for _ in range(SEARCH_STEPS):
        middle = (low + high) / 2
        nearest = np.argsort(np.abs(scores + jitter - middle))[: VERDICTS_PER_TYPE // SEARCH_STEPS]
        low, high = (low, middle) if verdicts[nearest].mean() >= 0.5 else (middle, high)
    return (low + high) / 2


def f1(called: np.ndarray, truth: np.ndarray) -> float:
    return 2 * (called & truth).sum() / max(called.sum() + truth.sum(), 1)


def trial(name: str, definition: str, train: Labelled, test: Labelled, model: Model, seed: int) -> dict:
    random = np.random.default_rng([seed, zlib.crc32(name.encode())])
    said = train.truth(name) ^ (random.random(len(train.pool)) < WRONG)
    keywords = pl.DataFrame({"risk_type": [name], "keyword": [definition], "weight": [1.0]})
    vector = list_embeddings(keywords, model)
    inputs, tested, truth, asked = train.pool.inputs(vector), test.pool.inputs(vector), test.truth(name), []

    def judge(sentences: list[tuple[str, str]]) -> list[bool]:
        asked.extend(sentences)
        return [bool(said[train.rows[text]]) for text, _ in sentences]

    verdicts = gather_verdicts(train.pool, inputs, keywords, judge, (inputs.take(np.arange(0)), np.zeros(0, bool)))
    assert len(asked) <= VERDICTS_PER_TYPE
    verdicts = verdicts.with_columns(verifies=pl.col("weight").is_not_null(), given_by=pl.lit("simulated"))
    judged = inputs.take(np.array([train.rows[text] for text in verdicts["text"]]))
    row, _ = learn_type(verdicts, judged, inputs, keywords)
    head = np.r_[row["word_weights"] or np.zeros(WORD_SLOTS), row["head"]]
    called = tested.probabilities(head) >= row["threshold"]
    hits = int((called & truth).sum())
    low, high = binomtest(hits, int(called.sum())).proportion_ci(method="wilson") if called.any() else (np.nan, np.nan)
    return {
        "type": name,
        "seed": seed,
        "mentions": int(truth.sum()),
        "f1": f1(called, truth) * row["usable"],
        "f1_if_counted": f1(called, truth),
        "search_f1": f1(tested.scores >= binary_search(inputs.scores, said, random), truth),
        "usable": row["usable"],
        "stated": row["precision"],
        "stated_low": row["precision_low"],
        "stated_high": row["precision_high"],
        "precision": hits / max(called.sum(), 1),
        "low": low,
        "high": high,
        "overlaps": row["precision"] is not None
        and bool(row["precision_low"] <= high and low <= row["precision_high"]),
        "stated_recall": row["recall"],
        "recall": hits / max(truth.sum(), 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("--labels", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--tuning", action="store_true")
    options = parser.parse_args()
    model, excerpts = Model(options.model), read_excerpts(options.labels / "train.jsonl.gz")
    if options.tuning:
        held_out = of_companies(excerpts, is_held_out)
        excerpts, scored = excerpts.filter(~held_out), excerpts.filter(held_out)
    else:
        scored = read_excerpts(options.labels / "dev.jsonl.gz")
    train, test = Labelled(excerpts, model, distinct=True), Labelled(scored, model, distinct=False)
    left_out = shipped_taxonomy().filter(~pl.col("risk_type").is_in(model.types))["risk_type", "definition"].rows()
    results = pl.DataFrame([trial(*one, train, test, model, seed) for seed in range(options.seeds) for one in left_out])
    means = pl.mean("f1", "f1_if_counted", "search_f1", "stated", "precision", "stated_recall", "recall")
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=220, float_precision=3, tbl_formatting="MARKDOWN"):
        print(results.filter(seed=0).drop("seed"))
        print(results.group_by("seed", maintain_order=True).agg(means, pl.sum("usable", "overlaps")))
        print(results.select(means))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
