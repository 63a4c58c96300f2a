"""What the assets of sentiment and risk2vec do. Their libraries load only when one runs."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from riskassets.errors import UserError, needing_extra
from riskassets.signals.sentiment.settings import Settings
from riskassets.spreadsheet import read_text
from riskassets.steps.workers import progress
from riskassets.store.reader import Reader
from riskassets.store.trained import TrainedModels
from riskassets.store.warehouse import Warehouse

if TYPE_CHECKING:
    from riskassets.signals.examples import Examples

EXCERPT_CHARACTERS = 240


@dataclass(frozen=True)
class Training:
    about: pl.DataFrame  # its row of `trained_models`
    folder: Path
    notes: list[str]


def unlabelled_text(warehouse: Warehouse, file: Path | None, filing_sentences: int) -> list[str]:
    """The lines of the file, and a sample of the warehouse's different sentences."""
    texts = [line.strip() for line in read_text(file).splitlines() if line.strip()] if file else []
    if file and not texts:
        raise UserError(f"{file} has no text")
    if not filing_sentences:
        return texts
    sample = pl.DataFrame(schema={"text": pl.String})
    for shard in Reader(warehouse).shards():
        sample = pl.concat([sample, shard.read("sentences").filter(role="body").select("text")])
        sample = sample.unique().sort(pl.col("text").hash()).head(filing_sentences)
    if sample.is_empty():
        raise UserError(f"{warehouse.root} has no filings to take sentences from; `riskassets run` reads some")
    return texts + sample["text"].to_list()


def train_sentiment(warehouse: Warehouse, data: Path, target: str, settings: Settings, text: Sequence[str]) -> Training:
    with needing_extra("sentiment"):
        from riskassets.signals.label_files import read_examples

        examples, notes = read_examples(data, target)  # a fault in the file is told before torch has loaded
        from riskassets.signals.sentiment.tones import polarities
        from riskassets.signals.sentiment.training import train_and_test

    if polarities(examples.classes) is None:
        notes.append("No classes are named positive and negative, so risk factors get a label and no tone.")
    models = TrainedModels(warehouse.root)
    with models.alone("sentiment"):
        model, answers = train_and_test(examples, settings, text)
        about = _about("sentiment", data, examples, answers, asdict(settings) | {"unlabelled_texts": len(text)})
        with models.replacing("sentiment") as folder:
            model.save(folder)
            warehouse.results.remove("factor-tones")  # they are the old model's
            warehouse.results.save("sentiment", {"trained_models": about})
    return Training(about, folder, notes)


def tone_factors(warehouse: Warehouse) -> tuple[pl.DataFrame, int]:
    """The rows of `factor_tones`, and the number of texts that the model had not read before."""
    models, reader = TrainedModels(warehouse.root), Reader(warehouse)
    with models.alone("sentiment"), progress("Tones", "text") as advance:
        folder = models.folder("sentiment")
        with needing_extra("sentiment"):
            from riskassets.signals.sentiment.tones import tones

        none = pl.DataFrame(schema={"filing_id": pl.String, "factor_no": pl.Int32, "text": pl.String})
        factors = pl.concat([none, *(_openings(shard.read("sentences")) for shard in reader.shards())])
        known, new = tones(folder, factors["text"], advance)
        rows = factors.join(known, "text").sort("filing_id", "factor_no")
        warehouse.results.save("factor-tones", {"factor_tones": rows}, reader.filings)
    return rows, new


def _openings(sentences: pl.DataFrame) -> pl.DataFrame:
    """Each factor's caption, or else its first sentence."""
    text, is_caption = pl.col("text"), pl.col("role") == "caption"
    opening = pl.when(is_caption.any()).then(text.filter(is_caption).str.join(" ")).otherwise(text.first())
    return sentences.drop_nulls("factor_no").group_by("filing_id", "factor_no").agg(text=opening)


def train_risk2vec(warehouse: Warehouse, data: Path, text: Sequence[str]) -> Training:
    with needing_extra("risk2vec"):
        from sklearn.decomposition import PCA

        from riskassets.signals.label_files import read_examples
        from riskassets.signals.risk2vec.model import train
        from riskassets.signals.risk2vec.vectors import WordVectors

    examples, notes = read_examples(data, "classes")
    models, classes = TrainedModels(warehouse.root), pl.Series(examples.classes)
    with models.alone("risk2vec"):
        word_vectors = WordVectors.learn([*text, *examples.texts])
        model, answers = train(examples, word_vectors)
        x, y = PCA(2, random_state=0).fit_transform(word_vectors.average(examples.texts)).round(4).T
        documents = {
            "excerpt": [text[:EXCERPT_CHARACTERS] for text in examples.texts],
            "label": classes.gather(examples.targets),
            "predicted": classes.gather(answers.argmax(1)).set(pl.Series(np.isnan(answers[:, 0])), None),
            "x": x,
            "y": y,
        }
        settings = {"words": len(word_vectors.words), "unlabelled_texts": len(text)}
        tables = {
            "trained_models": _about("risk2vec", data, examples, answers, settings),
            "risk2vec_documents": pl.DataFrame(documents).with_row_index("document_no", 1),
            "nearest_words": word_vectors.nearest(),
        }
        with models.replacing("risk2vec") as folder:
            model.save(folder)
            warehouse.results.save("risk2vec", tables)
    return Training(tables["trained_models"], folder, notes)


def _about(model: str, data: Path, examples: "Examples", answers: np.ndarray, settings: dict[str, Any]) -> pl.DataFrame:
    """`answers` is NaN for the examples that were not tested."""
    tested = ~np.isnan(answers[:, 0])
    quality = examples[tested].quality(answers[tested]) if tested.any() else {}
    row = {
        "model": model,
        "trained_at": datetime.now(UTC).replace(tzinfo=None, microsecond=0),
        "data": data.name,
        "texts": len(examples),
        "classes": examples.classes,
        "settings": json.dumps(settings),
        "tested": int(tested.sum()),
    }
    return pl.DataFrame([row | {name: quality.get(name) for name in ("accuracy", "macro_f1", "mse")}])
