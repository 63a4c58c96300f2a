"""The LLM grows a list of risks, chunk by chunk, under broad categories; then the list is consolidated."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import polars as pl
from pydantic import Field, create_model

from riskassets.discovery.asking import ask, assignments, excerpts, packed, what_was_read
from riskassets.discovery.consolidating import consolidated, estimate_consolidating
from riskassets.discovery.named import NAME_CHARACTERS, TYPICAL_TOPIC, Named, Topic, topic_table, topics_of, vectors_of
from riskassets.discovery.shape import Discovery, Tools
from riskassets.discovery.texts import Texts
from riskassets.errors import UserError
from riskassets.llm import Answer, Prompt, Usage
from riskassets.risks.taxonomy import type_name

MIN_TEXTS = 5
CHUNK_TOKENS = 1500
LOOP_CHUNKS = 10  # then a new list starts, which bounds the prompt
NEW_RISKS = 8  # from one chunk
MAX_CATEGORIES = 30
NEAR_ENOUGH = 0.3  # a text at a lower cosine to every risk is an outlier
OTHER = "other"

IDENTIFY = (
    "You are given broad categories, the risks found so far, and some texts. List the risks or problems that the texts "
    "discuss and that are not found yet. A risk is a source of harm, not a consequence such as lost revenue or a lower "
    "share price. Take each item of a list on its own. Give each risk a general name of two to four words, without "
    "names of companies, a description of one short sentence, and its category."
)


def discover(texts: Texts, tools: Tools, sample: int, excerpt: int, categories: str | None) -> Discovery:
    assert tools.llm
    read, loops = _loops(texts, tools, sample, excerpt)
    named = _identify(loops, _categories(categories, tools), tools)
    if not named:
        raise tools.llm.nonsense(f"it found no risk in {len(read):,} texts")
    risks = consolidated(named, texts, tools)
    likeness = texts.embeddings @ vectors_of(risks, texts).T
    nearest = pl.Series(likeness.argmax(axis=1) + 1).set(pl.Series(likeness.max(axis=1) < NEAR_ENOUGH), None)
    listed = topic_table(risks).with_columns(
        category=pl.Series([risk.category for risk in risks]),
        times_named=pl.Series([risk.times for risk in risks]),
        also_named=pl.Series(["; ".join(risk.aliases) for risk in risks]),
    )
    notes = [
        what_was_read(read, texts, excerpt),
        f"It named {len(named):,} risks, which merged into {len(risks):,}. Each text is filed under the nearest.",
    ]
    return Discovery(topic_table(risks), assignments(texts, nearest.to_list()), {"risks": listed}, notes=notes)


def estimate(texts: Texts, tools: Tools, sample: int, excerpt: int, categories: str | None) -> Usage:
    """As if every chunk added half the risks that it may, and none were merged."""
    names, (_, loops) = _categories(categories, tools), _loops(texts, tools, sample, excerpt)
    prompt = _prompt(names)
    chunks = [
        _material(names, [TYPICAL_TOPIC] * (step * NEW_RISKS // 2), chunk)
        for loop in loops
        for step, chunk in enumerate(loop)
    ]
    return sum(map(prompt.estimate, chunks), estimate_consolidating(len(chunks) * NEW_RISKS // 2, len(names)))


def _loops(texts: Texts, tools: Tools, sample: int, excerpt: int) -> tuple[Texts, list[list[list[str]]]]:
    texts.require(MIN_TEXTS, "iterative")
    chunks = packed(excerpts(read := texts.sample(sample, tools.seed), excerpt), CHUNK_TOKENS)
    return read, [chunks[at : at + LOOP_CHUNKS] for at in range(0, len(chunks), LOOP_CHUNKS)]


def _categories(given: str | None, tools: Tools) -> list[str]:
    wanted = given.split(",") if given else tools.taxonomy["risk_class"].drop_nulls()
    names = list(dict.fromkeys(filter(None, (type_name(name)[:NAME_CHARACTERS] for name in [*wanted, OTHER]))))
    if len(names) > MAX_CATEGORIES + 1:
        raise UserError(f"There are {len(names) - 1:,} categories; give at most {MAX_CATEGORIES} with --categories")
    return names


def _prompt(categories: Sequence[str]) -> Prompt[Any]:
    """The form names the categories, so that a server which enforces it can give no other.

    There is no example: a small model lists the example's risk in the place of the texts'.
    """
    category: Any = Literal[tuple(categories)]
    risk: Any = create_model("Risk", __base__=Named, category=(category, ...))
    form = create_model("Risks", __base__=Answer, risks=(list[risk], Field(max_length=NEW_RISKS)))
    return Prompt(IDENTIFY, form, 200)


def _material(categories: list[str], found: list[Topic], chunk: list[str]) -> dict[str, Any]:
    return {"categories": categories, "found": [risk.name for risk in found], "texts": chunk}


def _identify(loops: list[list[list[str]]], categories: list[str], tools: Tools) -> list[Topic]:
    """Within a loop each chunk waits for the one before. The loops go side by side."""
    prompt, lists = _prompt(categories), [list[Topic]() for _ in loops]
    with tools.progress("reading", "round") as advance:
        for step in range(len(loops[0])):
            going = [(found, loop[step]) for found, loop in zip(lists, loops, strict=True) if step < len(loop)]
            answers = ask(tools, "chunks", [(prompt, _material(categories, *pair)) for pair in going])
            for (found, _), answer in zip(going, answers, strict=True):
                for risk in answer.risks if answer else ():
                    known = {type_name(one.name) for one in found}
                    found += [
                        replace(new, category=risk.category)
                        for new in topics_of([risk])
                        if type_name(new.name) not in known
                    ]
            advance(step + 1, len(loops[0]))
    return [risk for found in lists for risk in found]
