"""Where the encoder looks: at each word of a text, and from each token to each other in every head."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from jinja2 import Environment

from riskassets.signals.sentiment.comparisons import with_comparison
from riskassets.signals.sentiment.model import SentimentModel
from riskassets.signals.sentiment.tokens import MAX_TOKENS

FAINTEST = 0.08  # the weakest attention that is drawn


def word_attention(model: SentimentModel, texts: Sequence[str], received: np.ndarray) -> list[list[int]]:
    """From what `model.read` says each token received, a number up to 100 for each word between spaces."""
    weights = []
    for text, spans, of_tokens in zip(texts, _encoded(model, texts)["offset_mapping"], received, strict=True):
        starts = [word.start() for word in re.finditer(r"\S+", text)]
        of_words = np.zeros(len(starts))
        for (start, end), weight in zip(spans, of_tokens, strict=False):
            if any(map(str.isalnum, text[start:end])):  # heads with nothing to do rest on punctuation
                of_words[np.searchsorted(starts, end - 1, "right") - 1] += weight
        weights.append((100 * of_words / (of_words.max(initial=0) or 1)).round().astype(int).tolist())
    return weights


@torch.no_grad()
def attention_page(model: SentimentModel, answer: dict[str, Any]) -> str:
    """One HTML file with no scripts, for the text of an answer of `classify`."""
    text = answer["text"]
    tokens = model.tokens([text])
    _, layers = model(*tokens.take(*tokens.by_length(1)[0]), attending=True)
    lines = [
        [[(i, j, head[i, j]) for i, j in np.argwhere(head > FAINTEST)] for head in layer[0].cpu().numpy()]
        for layer in layers
    ]
    template = Environment(autoescape=True).from_string(Path(__file__).with_suffix(".html").read_text("utf-8"))
    return template.render(
        answer,
        words=zip(text.split(), word_attention(model, [text], model.read([text])[1])[0], strict=True),
        tokens=[model.tokenizer.decode([token]) for token in _encoded(model, [text])["input_ids"][0]],
        layers=lines,
        faintest=FAINTEST,
    )


def _encoded(model: SentimentModel, texts: Sequence[str]) -> Any:
    compared = [with_comparison(text) for text in texts]
    return model.tokenizer(compared, truncation=True, max_length=MAX_TOKENS, return_offsets_mapping=True)
