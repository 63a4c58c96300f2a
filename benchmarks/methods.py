"""F1 against time for five ways to read risks, on the dev sentences with their true captions, on one core.

usage: methods.py CORPUS --shared DIR --work DIR --plot FILE [--skip METHOD...]

The fine-tuned MiniLM has our labels and context. It is trained in --work if not there, which takes most of an hour
on two cores with bfloat16.
"""

import argparse
import re
import time
from collections.abc import Callable
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import polars as pl
import torch
from sentence_transformers import SentenceTransformer
from threadpoolctl import threadpool_limits
from transformers import pipeline

from riskassets.devices import PRECISION
from riskassets.risks.calibration import shipped_calibration
from riskassets.risks.context import context_spans
from riskassets.risks.keywords import keyword_scores, list_embeddings
from riskassets.risks.model import shipped_model
from riskassets.training.fitting import Schedule, predict
from riskassets.training.labels import is_held_out, of_companies, read_excerpts
from riskassets.training.recipe import GENERAL_ENCODER, Recipe

BART_PAIRS = {True: 80, False: 520}  # a whole sentence would take 80 passes of a large model
HYPOTHESIS = "This is about {}."
TUNING_SENTENCES = 6000
MINILM = Schedule(epochs=2, batch=128, encoder_rate=2e-4, reader_rate=1e-3)
Scorer = Callable[[pl.DataFrame], np.ndarray]
calibration = shipped_calibration()
keyword_lists = calibration.keyword_lists.partition_by("risk_type", maintain_order=True)


def truth(sentences: pl.DataFrame) -> np.ndarray:
    return np.column_stack([sentences["types"].list.contains(name) for name in calibration.types])


def f1(found: np.ndarray, wanted: np.ndarray) -> float:
    return 2 * (found & wanted).sum() / max(found.sum() + wanted.sum(), 1)


def best_threshold(scores: np.ndarray, wanted: np.ndarray) -> float:
    return max(np.quantile(scores, np.linspace(0.8, 1, 400)), key=lambda threshold: f1(scores >= threshold, wanted))


def thresholded(score: Scorer, tuning: pl.DataFrame) -> Scorer:
    """With each type's best threshold on `tuning`."""
    thresholds = [best_threshold(*pair) for pair in zip(score(tuning).T, truth(tuning).T, strict=True)]
    return lambda sentences: score(sentences) >= np.maximum(thresholds, 1e-9)


def keyword_regex(sentences: pl.DataFrame) -> np.ndarray:
    """The weights of the list's keywords that a sentence has."""
    text = pl.col("text").str.to_lowercase()
    sums = {
        words["risk_type"][0]: pl.sum_horizontal(
            pl.col("text").str.contains(rf"(?-u:\b){re.escape(word)}") * weight
            for _, word, weight in words.slice(1).rows()
        )
        for words in keyword_lists
    }
    return sentences.select(text).select(**sums).to_numpy()


def cosine() -> Scorer:
    encoder = SentenceTransformer(GENERAL_ENCODER, device="cpu", model_kwargs={"dtype": PRECISION})
    lists = encoder.encode([", ".join(words["keyword"]) for words in keyword_lists])
    return lambda sentences: encoder.encode(sentences["text"].to_list()) @ lists.T


def bart(dev: pl.DataFrame) -> tuple[float, float]:
    """F1 and speed from a sample of sentence-type pairs, weighted back to all of them.

    It gets the one threshold that suits that very sample best, which flatters it.
    """
    zero_shot = pipeline("zero-shot-classification", "facebook/bart-large-mnli", dtype=PRECISION)
    random, wanted = np.random.default_rng(0), truth(dev)
    started, weighted = time.process_time(), {}
    for answer, size in BART_PAIRS.items():
        pairs = np.argwhere(wanted == answer)
        asked = [(dev["text"][int(row)], calibration.types[kind]) for row, kind in random.choice(pairs, size, False)]
        results = (zero_shot(text, name.replace("_", " "), hypothesis_template=HYPOTHESIS) for text, name in asked)
        weighted[answer] = np.array([result["scores"][0] for result in results]), len(pairs) / size
    speed = sum(BART_PAIRS.values()) / len(calibration.types) / (time.process_time() - started)

    def f1_at(threshold: float) -> float:
        hits, false = ((scores >= threshold).sum() * weight for scores, weight in (weighted[True], weighted[False]))
        return 2 * hits / (hits + false + wanted.sum())

    return max(map(f1_at, weighted[True][0])), speed


def measured(find: Scorer, dev: pl.DataFrame) -> tuple[float, float]:
    started = time.process_time()
    found = find(dev)
    return f1(found, truth(dev)), len(dev) / (time.process_time() - started)


def fine_tuned(recipe: Recipe, held_out: pl.DataFrame) -> Scorer:
    network = recipe.teacher(MINILM)
    threshold = best_threshold(predict(network, recipe.lessons(held_out))[0].numpy(), truth(held_out))
    return lambda sentences: predict(network, recipe.lessons(sentences))[0].numpy() >= threshold


def ours() -> Scorer:
    model = shipped_model()
    lists = list_embeddings(calibration.keyword_lists, model)

    def find(sentences: pl.DataFrame) -> np.ndarray:
        embeddings = model.embed(sentences["text"].to_list())
        scores, readings = keyword_scores(embeddings, lists), model.read(embeddings, context_spans(sentences))
        return (
            np.concatenate(
                [calibration.probabilities(sentences["text"][rows], r, scores[rows]) for rows, r in readings]
            )
            >= calibration.thresholds
        )

    return find


def plot(results: dict[str, tuple[float, float]], path: Path) -> None:
    figure, axes = plt.subplots(figsize=(7, 4), layout="constrained")
    for name, (score, speed) in results.items():
        axes.scatter(1000 / speed, score, s=60, color="#c2410c" if name == "riskassets" else "#475569")
        axes.annotate(name, (1000 / speed, score), xytext=(0, 9), textcoords="offset points", ha="center")
    axes.set(xscale="log", xlabel="CPU seconds for 1,000 sentences", ylabel="Micro-F1 on dev", ylim=(0, 1))
    axes.margins(x=0.15)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    for option in ("--shared", "--work", "--plot"):
        parser.add_argument(option, type=Path, required=True)
    parser.add_argument("--skip", nargs="*", default=[], help="Methods, by the start of their names.")
    args = parser.parse_args()
    recipe = Recipe(args.corpus, args.shared / "labels/train.jsonl.gz", args.work, GENERAL_ENCODER)
    if not "Fine-tuned MiniLM".startswith(tuple(args.skip)):
        recipe.teacher(MINILM)  # while it has every core
    torch.set_num_threads(1)
    threadpool_limits(1)
    dev, train = read_excerpts(args.shared / "labels/dev.jsonl.gz"), recipe.excerpts
    tuning, held_out = train.sample(TUNING_SENTENCES, seed=0), train.filter(of_companies(train, is_held_out))
    methods = {
        "Keyword regex": lambda: measured(thresholded(keyword_regex, tuning), dev),
        "Cosine to keyword lists": lambda: measured(thresholded(cosine(), tuning), dev),
        "BART-MNLI zero-shot": lambda: bart(dev),
        "Fine-tuned MiniLM": lambda: measured(fine_tuned(recipe, held_out), dev),
        "riskassets": lambda: measured(ours(), dev),
    }
    results = {}
    print("| Method | Micro-F1 | Sentences a CPU-second |\n|---|---|---|")
    for name, measure in methods.items():
        if not name.startswith(tuple(args.skip)):
            score, speed = results[name] = measure()
            print(f"| {name} | {score:.3f} | {speed:,.{0 if speed > 10 else 3}f} |", flush=True)
    plot(results, args.plot)


if __name__ == "__main__":
    main()
