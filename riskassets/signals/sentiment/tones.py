"""The tone of texts. Each is read once by a model, and kept beside it."""

import uuid
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from riskassets.atomic import replacing
from riskassets.signals.sentiment.attention import word_attention
from riskassets.signals.sentiment.model import SentimentModel

CHUNK = 512  # texts; a run that is stopped loses no more
_SCHEMA = pl.Schema({"text": pl.String(), "label": pl.String(), "tone": pl.Float64(), "attention": pl.List(pl.UInt8)})
_POSITIVE, _NEGATIVE = ("positive", "pos", "bullish", "good"), ("negative", "neg", "bearish", "bad")


def polarities(classes: list[str]) -> np.ndarray | None:
    """What each output adds to the tone. None where the names do not tell: 0, 1 and 2 may be in any order."""
    if not classes:
        return np.ones(1)
    if set(classes) in ({"-1", "1"}, {"-1", "0", "1"}):
        return np.array(classes, float)
    last_words = [name.lower().replace("_", " ").split(" ")[-1] for name in classes]
    signs = np.array([(word in _POSITIVE) - (word in _NEGATIVE) for word in last_words], float)
    return signs if {-1, 1} <= set(signs) else None


def tones(folder: Path, texts: pl.Series, advance: Callable[[int, int], None]) -> tuple[pl.DataFrame, int]:
    """Of every text that the model in `folder` has read, these among them; and how many it had to read now."""
    parts = [pl.DataFrame(schema=_SCHEMA), *(pl.read_parquet(p, glob=False) for p in folder.glob("tones/*.parquet"))]
    unread = texts.unique().to_frame("text").join(pl.concat(parts), "text", "anti")
    if len(unread):
        model = SentimentModel.load(folder)
        for number, chunk in enumerate(unread.sort(pl.col("text").str.len_chars(), "text").iter_slices(CHUNK)):
            parts.append(_read(model, chunk["text"].to_list()))
            with replacing(folder / "tones" / f"{uuid.uuid4().hex}.parquet") as draft:
                parts[-1].write_parquet(draft)
            advance(number * CHUNK + len(chunk), len(unread))
    return pl.concat(parts), len(unread)


def _read(model: SentimentModel, texts: list[str]) -> pl.DataFrame:
    (answers, received), signs = model.read(texts), polarities(model.classes)
    columns = {
        "text": texts,
        "label": [model.classes[place] if model.classes else None for place in answers.argmax(1)],
        "tone": [None] * len(texts) if signs is None else (answers @ signs).round(4),
        "attention": word_attention(model, texts, received),
    }
    return pl.DataFrame(columns, _SCHEMA)
