"""What a trained model says of a text, as `classify` prints it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from riskassets.errors import needing_extra
from riskassets.sections.sentences import split_sentences


class Trained(Protocol):
    @property
    def classes(self) -> list[str]: ...

    def answers(self, texts: Sequence[str]) -> np.ndarray:
        """A row for each text: the classes' probabilities, or the one score. NaN where it can say nothing."""


def load_trained(folder: Path, name: str) -> Trained:
    with needing_extra(name):
        if name == "sentiment":
            from riskassets.signals.sentiment.model import SentimentModel

            return SentimentModel.load(folder)
        from riskassets.signals.risk2vec.model import Risk2Vec

        return Risk2Vec.load(folder)


def label_lines(model: Trained, texts: Sequence[str]) -> list[dict[str, Any]]:
    written = [text for text in dict.fromkeys(texts) if text.strip()]
    answers = dict(zip(written, model.answers([" ".join(t.split()) for t in written]), strict=True)) if written else {}
    return [_described(model, text, answers.get(text)) for text in texts]


def label_article(model: Trained, text: str, by_sentence: bool) -> dict[str, Any]:
    """A model that reads sentences gives the mean of its answers."""
    parts = [sentence for line in text.splitlines() if line.strip() for sentence in split_sentences(line.strip())]
    return _described(model, text, model.answers(parts if by_sentence else [text]).mean(0))


def _described(model: Trained, text: str, answer: np.ndarray | None) -> dict[str, Any]:
    if answer is None or np.isnan(answer).any():
        return {"text": text, "label": None, "scores": {}}
    scores = dict(zip(model.classes or ["score"], answer.round(4).tolist(), strict=True))
    return {
        "text": text,
        "label": model.classes[answer.argmax()] if model.classes else scores["score"],
        "scores": scores,
    }
