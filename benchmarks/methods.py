"""F1 against time for five ways to read risks, on the dev sentences with their true captions, on one core.

usage: methods.py CORPUS --shared DIR --work DIR --plot FILE

--work is the folder of `riskassets retrain`, whose first teacher is the fine-tuned MiniLM.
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

from riskassets.risks.calibration import shipped_calibration
from riskassets.risks.context import context_spans
from riskassets.risks.keywords import keyword_scores, list_embeddings
from riskassets.risks.model import shipped_model
from riskassets.training.fitting import predict
from riskassets.training.labels import is_held_out, of_companies, read_excerpts
from riskassets.training.recipe import Recipe
from riskassets.training.student import STUDENT_BASE

BART_SENTENCES = 40  # each takes 80 passes of a large model
TUNING_SENTENCES = 8000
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
    encoder = SentenceTransformer(STUDENT_BASE, device="cpu", model_kwargs={"dtype": torch.bfloat16})
    lists = encoder.encode([", ".join(words["keyword"]) for words in keyword_lists])
    return lambda sentences: encoder.encode(sentences["text"].to_list()) @ lists.T


def bart() -> Scorer:
    """With the one threshold that suits these very sentences best, which flatters it."""
    zero_shot = pipeline("zero-shot-classification", "facebook/bart-large-mnli", dtype=torch.bfloat16, batch_size=20)
    names = [name.replace("_", " ") for name in calibration.types]

    def find(sentences: pl.DataFrame) -> np.ndarray:
        answers = (
            zero_shot(t, names, hypothesis_template="This is about {}.", multi_label=True) for t in sentences["text"]
        )
        scores = np.array([[answer["scores"][answer["labels"].index(name)] for name in names] for answer in answers])
        return scores >= best_threshold(scores, truth(sentences))

    return find


def fine_tuned(recipe: Recipe, held_out: pl.DataFrame) -> Scorer:
    network = recipe.first_teacher()
    threshold = best_threshold(predict(network, recipe.lessons(held_out))[0].numpy(), truth(held_out))
    return lambda sentences: predict(network, recipe.lessons(sentences))[0].numpy() >= threshold


def ours() -> Scorer:
    model = shipped_model()
    lists = list_embeddings(calibration.keyword_lists, model)

    def find(sentences: pl.DataFrame) -> np.ndarray:
        embeddings = model.embed(sentences["text"].to_list())
        scores, readings = keyword_scores(embeddings, lists), model.read(embeddings, context_spans(sentences))
        return (
            np.concatenate([calibration.probabilities(r, scores[rows], model) for rows, r in readings])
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
    args = parser.parse_args()
    torch.set_num_threads(1)
    threadpool_limits(1)
    recipe = Recipe(args.corpus, args.shared / "labels/train.jsonl.gz", args.work)
    dev, train = read_excerpts(args.shared / "labels/dev.jsonl.gz"), recipe.excerpts
    tuning, held_out = train.sample(TUNING_SENTENCES, seed=0), train.filter(of_companies(train, is_held_out))
    methods = {
        "Keyword regex": lambda: (thresholded(keyword_regex, tuning), dev),
        "Cosine to keyword lists": lambda: (thresholded(cosine(), tuning), dev),
        "BART-MNLI zero-shot": lambda: (bart(), dev.sample(BART_SENTENCES, seed=0)),
        "Fine-tuned MiniLM-L12": lambda: (fine_tuned(recipe, held_out), dev),
        "riskassets": lambda: (ours(), dev),
    }
    results = {}
    print("| Method | Micro-F1 | Sentences a CPU-second | Sentences scored |\n|---|---|---|---|")
    for name, prepare in methods.items():
        find, sentences = prepare()
        started = time.process_time()
        found = find(sentences)
        score, speed = results[name] = f1(found, truth(sentences)), len(sentences) / (time.process_time() - started)
        print(f"| {name} | {score:.3f} | {speed:,.{0 if speed > 10 else 2}f} | {len(sentences):,} |", flush=True)
    plot(results, args.plot)


if __name__ == "__main__":
    main()
