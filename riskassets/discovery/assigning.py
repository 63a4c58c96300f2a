"""Three ways to tell which topics a text has, without examples. Each gives a score for every text and topic."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field

from riskassets.discovery.asking import ask, clipped, excerpts
from riskassets.discovery.named import NAME_CHARACTERS, TYPICAL_TOPIC, Topic, vectors_of
from riskassets.discovery.shape import Tools
from riskassets.discovery.texts import Texts
from riskassets.errors import UserError, needing_extra
from riskassets.llm import Answer, Prompt, Usage
from riskassets.risks.questions import Verdict

MATCH = 0.5  # the score from which a text has a topic
CAPTION_WEIGHT = 5  # of a keyword in a caption, against one in the body
EXAMPLES, EXAMPLE_CHARACTERS = 4, 300
HYPOTHESIS = "This text is about {}."

Scores = NDArray[np.float32]  # a row for each text; NaN where the LLM gave no answer


class Keywords(Answer):
    keywords: list[str] = Field(min_length=1, max_length=12)


KEYWORDS = Prompt(
    "You are given a topic, and some texts that may be about it. List 5 to 12 keywords, of one or two words each and "
    "in the language of the texts, that texts about this topic use and other texts do not.",
    Keywords,
    50,
)
IS_ABOUT = Prompt(
    "You are given a text and a topic. Say yes if the text speaks of the topic, and no if it does not.",
    Verdict,
    10,
    # Made up. Without them a small model says yes to everything.
    [
        ({"text": text, "topic": {"name": name, "description": ""}}, Verdict(verdict="yes" if fits else "no"))
        for text, name, fits in (
            ("The soup was cold and the room was loud.", "Parking", False),
            ("The soup was cold and the room was loud.", "Food", True),
            ("The river could overflow into our mill.", "Floods", True),
            ("The river could overflow into our mill.", "Strikes", False),
        )
    ],
)


def with_keywords(topics: Sequence[Topic], texts: Texts, tools: Tools) -> list[Topic]:
    """The LLM sees each topic's nearest texts, for their wording. A topic's name is always a keyword."""
    nearest = np.argsort(-vectors_of(topics, texts) @ texts.embeddings.T, axis=1, kind="stable")[:, :EXAMPLES]
    questions = [
        (KEYWORDS, {"topic": topic.shown, "texts": excerpts(texts.take(rows), EXAMPLE_CHARACTERS)})
        for topic, rows in zip(topics, nearest, strict=True)
    ]
    worded = []
    for topic, answer in zip(topics, ask(tools, "keywords", questions), strict=True):
        words = (clipped(word, NAME_CHARACTERS).lower() for word in [*(answer.keywords if answer else ()), topic.name])
        worded.append(replace(topic, keywords=tuple(dict.fromkeys(filter(None, words)))))
    return worded


def by_regex(topics: Sequence[Topic], texts: Texts) -> Scores:
    """How often a topic's keywords stand in the text, as whole words with or without an ending."""
    captions, bodies = (
        " " + _plain(texts.table[column]).str.replace_all(" ", "  ") + " " for column in ("caption", "text")
    )
    scores = np.zeros((len(texts), len(topics)), np.float32)
    for column, topic in enumerate(topics):
        # Nothing but letters, digits and spaces is left of a keyword, so none can be an expression of its own.
        keywords = _plain(pl.Series(topic.keywords, dtype=pl.String))
        if stems := [re.sub(r"(?<=\w{3}[^s])s$", "", words) for words in keywords if words]:
            pattern = f" (?:{'|'.join(stems).replace(' ', '  ')})(?:s|es|d|ed|ing)? "
            scores[:, column] = bodies.str.count_matches(pattern) + (CAPTION_WEIGHT - 1) * captions.str.count_matches(
                pattern
            )
    return scores


def by_llm(topics: Sequence[Topic], texts: Texts, tools: Tools, excerpt: int) -> Scores:
    """One call for each text and topic."""
    pairs = [(IS_ABOUT, {"text": text, "topic": topic.shown}) for text in excerpts(texts, excerpt) for topic in topics]
    scores = [answer.verdict == "yes" if answer else np.nan for answer in ask(tools, "assigning", pairs)]
    return np.array(scores, np.float32).reshape(len(texts), len(topics))


def by_entailment(topics: Sequence[Topic], texts: Texts, tools: Tools, excerpt: int, model: str) -> Scores:
    """The probability that the text entails HYPOTHESIS, for each topic on its own."""
    names, rows = [topic.name for topic in topics], []
    with tools.progress("assigning", "text") as advance:
        for text in excerpts(texts, excerpt):
            found = entailment_model(model)(text, names, hypothesis_template=HYPOTHESIS, multi_label=True)
            rows.append([found["scores"][found["labels"].index(name)] for name in names])
            advance(len(rows), len(texts))
    return np.array(rows, np.float32)


@cache
def entailment_model(name: str) -> Any:
    with needing_extra("encoders"):
        from transformers import pipeline

        from riskassets.devices import DEVICE
    try:
        model = pipeline("zero-shot-classification", name, device=DEVICE, batch_size=8)
    except (OSError, ValueError) as error:
        raise UserError(f"The model {name} cannot be loaded: {clipped(str(error), 200)}") from error
    if model.entailment_id < 0:
        raise UserError(f"The model {name} has no label for entailment; give one that was trained on MNLI")
    return model


def estimate_keywords(topics: int) -> Usage:
    return KEYWORDS.estimate({"topic": TYPICAL_TOPIC.shown, "texts": ["x" * EXAMPLE_CHARACTERS] * EXAMPLES}) * topics


def estimate_by_llm(topics: int, texts: Texts, excerpt: int) -> Usage:
    each = (IS_ABOUT.estimate({"text": text, "topic": TYPICAL_TOPIC.shown}) for text in excerpts(texts, excerpt))
    return sum(each, Usage()) * topics


def _plain(texts: pl.Series) -> pl.Series:
    return texts.str.to_lowercase().str.replace_all(r"[^\p{L}\p{M}\p{N}]+", " ").str.strip_chars()
