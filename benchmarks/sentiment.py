"""Scores the sentiment presets on PhraseBank, FiQA and the COVID policy measures, and runs the paper's studies.

usage: sentiment.py DATA [--only PATTERN] [--small] [--seeds 3] [--text FILE] [--models DIR] [--validate]

sentiment_data.py says what DATA holds. FILE has sentences of 10-Ks, one a line, to pre-train on. DIR has a
folder for each checkpoint, if they are not to be downloaded. --validate scores fold 1, and never reads the test rows.
All of it needs a GPU, or days; `--only baselines` takes a minute. --small runs the studies on all-MiniLM-L6-v2 and
600 examples, at about a CPU-minute each.
"""

import argparse
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from sentiment_data import split
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

from riskassets.signals.examples import Examples
from riskassets.signals.sentiment.pretraining import guessing_loss
from riskassets.signals.sentiment.settings import PRESETS, Settings
from riskassets.signals.sentiment.tokens import Tokens
from riskassets.signals.sentiment.training import fine_tune, load_checkpoint, train, train_and_test

DATA_SETS = ("phrasebank", "phrasebank-all", "fiqa", "covid")
ROBERTA = Settings("FacebookAI/roberta-base", epochs=4, rate=5e-5, discrimination=0.92)
SMALL, SMALL_EXAMPLES = Settings("sentence-transformers/all-MiniLM-L6-v2", batch=16, min_steps=60), 600
BASELINES = {"words": {"ngram_range": (1, 2)}, "characters": {"analyzer": "char_wb", "ngram_range": (2, 5)}}


@dataclass(frozen=True)
class Trial:
    study: str
    name: str
    settings: Settings
    data: str = "phrasebank"
    examples: int | None = None  # learn from only so many
    reads_filings: bool = False


def trials() -> Iterator[Trial]:
    yield from (Trial("presets", name, preset, data) for data in DATA_SETS for name, preset in PRESETS.items())
    yield from studies(PRESETS["default"], ROBERTA)
    yield Trial("encoder", "all-mpnet-base-v2", replace(ROBERTA, base="sentence-transformers/all-mpnet-base-v2"))
    yield Trial("encoder", "roberta-base", ROBERTA)
    paper = replace(ROBERTA, epochs=10, batch=64, rate=2e-5, discrimination=0.87, dropout=0.12)
    yield Trial("paper", "its settings, on roberta-base", paper)
    yield from (Trial("baselines", name, Settings(), data) for data in DATA_SETS for name in BASELINES)


def small_trials() -> Iterator[Trial]:
    for trial in (*studies(SMALL, SMALL), Trial("presets", "small", SMALL, "covid")):
        yield replace(trial, examples=trial.examples or SMALL_EXAMPLES)


def studies(default: Settings, guessing: Settings) -> Iterator[Trial]:
    """`guessing` is for those that hide words, where a checkpoint with its own masked-language head is best."""
    for name in (SMALL.base, "sentence-transformers/all-MiniLM-L12-v2", PRESETS["default"].base):
        yield Trial("encoder", Path(name).name, replace(default, base=name))
    yield from (Trial("layers", str(layers), replace(default, layers=layers)) for layers in (1, 2, 4))
    yield from (Trial("data", str(count), default, examples=count) for count in (100, 250, 1500))
    yield Trial("pretraining", "own texts", replace(guessing, pretraining_epochs=3))
    yield Trial("pretraining", "10-Ks", replace(guessing, pretraining_epochs=1), reads_filings=True)
    yield Trial("comparisons", "without", replace(default, comparisons=False))
    unguarded = replace(guessing, warm_up=0, discrimination=1, thaw=0)
    guards = {
        "no guard": unguarded,
        "warm-up": replace(unguarded, warm_up=guessing.warm_up),
        "and discriminative rates": replace(guessing, thaw=0),
        "and gradual unfreezing": guessing,
        "no guard, six times the rate": replace(unguarded, rate=6 * guessing.rate),
        "all guards, six times the rate": replace(guessing, rate=6 * guessing.rate),
    }
    yield from (Trial("forgetting", name, settings) for name, settings in guards.items())


def run(
    trial: Trial, learning: Examples, testing: Examples, seed: int, text: Sequence[str], given: argparse.Namespace
) -> dict[str, float]:
    base = str(given.models / Path(trial.settings.base).name) if given.models else trial.settings.base
    settings = replace(trial.settings, base=base, seed=seed)
    if trial.study == "baselines":
        return testing.quality(_tf_idf(trial.name, learning, testing))
    if trial.study == "forgetting" and not trial.examples:
        return _forgetting(settings, learning, testing)
    text = text if trial.reads_filings else ()
    if trial.examples:
        few = learning[np.random.default_rng(seed).permutation(len(learning))[: trial.examples]]
        model = train(few, settings, text)
    else:  # as the command does, which holds some more rows out
        model, _ = train_and_test(learning, settings, text)
    quality = testing.quality(model.answers(testing.texts))
    if (trial.study, trial.data) == ("presets", "phrasebank"):
        _, agreed = split(given.data, "phrasebank-all", int(given.validate))
        quality |= {f"{name} at full agreement": x for name, x in agreed.quality(model.answers(agreed.texts)).items()}
    return quality


def _tf_idf(name: str, learning: Examples, testing: Examples) -> np.ndarray:
    top = LogisticRegression(C=10, max_iter=300) if learning.classes else Ridge()
    model = make_pipeline(TfidfVectorizer(sublinear_tf=True, min_df=2, **BASELINES[name]), top)
    model.fit(learning.texts, learning.targets)
    return model.predict_proba(testing.texts) if learning.classes else model.predict(testing.texts)


def _forgetting(settings: Settings, learning: Examples, testing: Examples) -> dict[str, float]:
    """What is forgotten: how much worse the checkpoint's own head guesses hidden words after fine-tuning."""
    language_model, tokenizer = load_checkpoint(settings)
    tokens = Tokens(tokenizer, testing.texts)

    @torch.no_grad()
    def guessing() -> float:
        torch.manual_seed(0)
        batches = (tokens.take(*batch) for batch in tokens.by_length(128))
        return float(np.mean([guessing_loss(language_model, tokenizer, *batch).item() for batch in batches]))

    before = guessing()
    torch.manual_seed(settings.seed)
    model = fine_tune(language_model.base_model, tokenizer, learning, settings)
    return testing.quality(model.answers(testing.texts)) | {"guessing_before": before, "guessing_after": guessing()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default="", help="A regular expression for `study: name, on data`.")
    parser.add_argument("--small", action="store_true")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--text", type=Path)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--validate", action="store_true")
    given = parser.parse_args()
    text = given.text.read_text().splitlines() if given.text else []
    for trial in small_trials() if given.small else trials():
        title = f"{trial.study}: {trial.name}, on {trial.data}"
        if not re.search(given.only, title) or (trial.reads_filings and not text):
            continue
        learning, testing = split(given.data, trial.data, int(given.validate), given.validate)
        started, cpu = time.monotonic(), time.process_time()
        runs = [run(trial, learning, testing, seed, text, given) for seed in range(given.seeds)]
        means = ", ".join(f"{name} {np.mean([one[name] for one in runs]):.3f}" for name in runs[0])
        took = f"{time.monotonic() - started:.0f} s, {time.process_time() - cpu:.0f} CPU-s"
        print(f"{title}, {len(testing)} rows: {means} ({took})", flush=True)


if __name__ == "__main__":
    main()
