"""What the LLM methods share: how much of a text is read, how much fits in a prompt, and asking with progress."""

from collections.abc import Sequence
from typing import Any, TypeVar

import polars as pl

from riskassets.discovery.shape import Tools
from riskassets.discovery.texts import Texts
from riskassets.llm.client import A, Material, Prompt, quoted

BYTES_PER_TOKEN = 3  # English has over four, so that what is packed by this fits in most languages
BATCH_ROUNDS = 8  # of concurrent calls, between two reports of progress
T = TypeVar("T")


def clipped(text: str, characters: int) -> str:
    """On one line, and cut between words where there are any."""
    text = " ".join(text.split())
    return text if len(text) <= characters else text[: characters + 1].rsplit(" ", 1)[0][:characters]


def excerpts(texts: Texts, characters: int) -> list[str]:
    return [clipped(text, characters) for text in texts.table["text"]]


def size(item: Any) -> int:
    """At most about so many tokens, in a prompt."""
    return len(quoted(item).encode()) // BYTES_PER_TOKEN + 1


def packed(items: Sequence[T], room: int) -> list[list[T]]:
    """In order, in groups of up to `room` tokens. An item that is larger stands alone."""
    groups: list[list[T]] = []
    left = 0
    for item in items:
        if size(item) > left:
            groups.append([])
            left = room
        groups[-1].append(item)
        left -= size(item)
    return groups


def ask(tools: Tools, label: str, questions: Sequence[tuple[Prompt[A], Material]]) -> list[A | None]:
    """The answers in order. Questions of one prompt go together, so that a local server reads that prompt once."""
    assert tools.llm
    by_prompt: dict[int, list[int]] = {}
    for place, (prompt, _) in enumerate(questions):
        by_prompt.setdefault(id(prompt), []).append(place)
    answers: dict[int, A | None] = {}
    step = BATCH_ROUNDS * tools.llm.endpoint.concurrency
    with tools.progress(label, "call") as advance:
        for places in by_prompt.values():
            for at in range(0, len(places), step):
                batch = places[at : at + step]
                given = tools.llm.ask(questions[batch[0]][0], [questions[place][1] for place in batch])
                answers.update(zip(batch, given, strict=True))
                advance(len(answers), len(questions))
    return [answers[place] for place in range(len(questions))]


def assignments(texts: Texts, topic_nos: Sequence[int | None]) -> pl.DataFrame:
    return texts.table.select("text_id", topic_no=pl.Series(topic_nos, dtype=pl.Int32))


def what_was_read(read: Texts, texts: Texts, characters: int) -> str:
    return f"The LLM read {len(read):,} of {len(texts):,} texts, each up to its first {characters:,} characters."
