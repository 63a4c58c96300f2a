"""Topics that an LLM has named, and the near-duplicates among them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from pydantic import Field

from riskassets.discovery.asking import clipped
from riskassets.discovery.texts import Texts, Vectors
from riskassets.llm import Answer
from riskassets.risks.taxonomy import type_name

NAME_CHARACTERS, DESCRIPTION_CHARACTERS = 80, 240
SAME_MEANING = 0.9  # the cosine at which two topics are merged unasked


class Named(Answer):
    name: str = Field(max_length=NAME_CHARACTERS)
    description: str = Field(max_length=DESCRIPTION_CHARACTERS)


@dataclass(frozen=True)
class Topic:
    name: str
    description: str = ""
    category: str = ""
    times: int = 1  # that it was named, under any of its names
    aliases: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()

    @property
    def shown(self) -> dict[str, str]:
        return {"name": self.name, "description": self.description}

    def absorbing(self, other: "Topic") -> "Topic":
        aliases = dict.fromkeys((*self.aliases, other.name, *other.aliases))
        return replace(self, times=self.times + other.times, aliases=tuple(a for a in aliases if a != self.name))


TYPICAL_TOPIC = Topic("x" * 30, "x" * 100)  # for estimates


def topics_of(answers: Sequence[Named]) -> list[Topic]:
    """A name without a letter or a digit is none."""
    return [
        Topic(clipped(one.name, NAME_CHARACTERS), clipped(one.description, DESCRIPTION_CHARACTERS))
        for one in answers
        if type_name(one.name)
    ]


def vectors_of(topics: Sequence[Topic], texts: Texts) -> Vectors:
    return texts.embed([f"{topic.name}. {topic.description}" for topic in topics])


def without_duplicates(topics: Sequence[Topic], texts: Texts) -> list[Topic]:
    """Most often named first. Each joins the nearest that is kept, so no chain of likenesses merges unlike ones."""
    by_name: dict[str, Topic] = {}
    for topic in topics:
        name = type_name(topic.name)
        by_name[name] = by_name[name].absorbing(topic) if name in by_name else topic
    ranked = sorted(by_name.values(), key=lambda topic: -topic.times)
    vectors = vectors_of(ranked, texts)
    kept: list[Topic] = []
    for topic, vector in zip(ranked, vectors, strict=True):
        likeness = vectors[: len(kept)] @ vector
        if kept and likeness.max() >= SAME_MEANING:
            nearest = int(np.argmax(likeness))
            kept[nearest] = kept[nearest].absorbing(topic)
        else:
            vectors[len(kept)] = vector  # the rows of those kept come first
            kept.append(topic)
    return sorted(kept, key=lambda topic: -topic.times)


def topic_table(topics: Sequence[Topic]) -> pl.DataFrame:
    rows = [(number, topic.name, topic.description) for number, topic in enumerate(topics, 1)]
    return pl.DataFrame(rows, {"topic_no": pl.Int32, "label": pl.String, "description": pl.String}, orient="row")
