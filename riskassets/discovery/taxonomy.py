"""The LLM narrows each text down a taxonomy: from classes to families to types."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import polars as pl
from pydantic import Field, create_model

from riskassets.discovery.asking import ask, assignments, clipped, packed, what_was_read
from riskassets.discovery.shape import Discovery, Tools
from riskassets.discovery.texts import Texts
from riskassets.errors import UserError
from riskassets.llm import Answer, Prompt, Usage
from riskassets.llm.client import Material
from riskassets.risks.taxonomy import read_taxonomy, type_name, with_definitions

MOST_CHOSEN = 3  # in one answer
MOST_NEAR_MISSES = 10  # noes from one answer
PAGE_TOKENS = 4000  # of choices in one prompt
NAME_CHARACTERS, MEANING_CHARACTERS = 120, 600
REHEARSED = 30  # texts, for the estimate
VERDICTS = "llm_verdicts"  # calibration records the file's name as the source of its verdicts

CHOOSE = (
    "You are given choices, each with what it covers, and a text. Name the choices that cover a source of harm which "
    "the text speaks of, the main one first. Most texts have one. Leave out what is only a consequence, such as lost "
    "revenue or a lower share price. Name none if none fits. The context only tells what the text's words refer to."
)
_MADE_UP = {
    "choices": {"sales": "lost revenue", "weather": "floods, storms", "people": "strikes"},
    "text": "A hurricane could cut our sales.",
    "context": "",
}

Choices = dict[str, str]  # each name, and what it covers
Chooser = Callable[[str, list[tuple[Prompt[Any], Material]]], Sequence[list[str] | None]]


class Type(NamedTuple):
    name: str
    groups: tuple[str, str]  # its class and family; a type without one passes that level unasked
    definition: str


@dataclass
class Narrowing:
    """One text on its way down."""

    material: dict[str, str]
    candidates: list[Type]  # in the end, those that it was asked about
    chosen: list[str] | None  # at the latest level; None once the LLM has given no answer


def discover(texts: Texts, tools: Tools, sample: int, excerpt: int, taxonomy: Path | None) -> Discovery:
    assert tools.llm

    def choose(level: str, questions: list[tuple[Prompt[Any], Material]]) -> list[list[str] | None]:
        return [answer and list(dict.fromkeys(answer.chosen)) for answer in ask(tools, level, questions)]

    types, read = _types(taxonomy, tools), texts.sample(sample, tools.seed)
    narrowed = _narrow(_materials(read, excerpt), types, choose)
    rows = [row for row, one in enumerate(narrowed) if one.chosen is not None]
    if not rows:
        raise tools.llm.nonsense("it answered about no text")
    answered, narrowed = read.take(rows), [narrowed[row] for row in rows]
    main = [one.chosen[0] if one.chosen else "" for one in narrowed]
    used = [one for one in types if one.name in main]
    numbers = {one.name: number for number, one in enumerate(used, 1)}
    schema = {"topic_no": pl.Int32, "label": pl.String, "description": pl.String}
    topics = pl.DataFrame([(numbers[one.name], one.name, one.definition) for one in used], schema, orient="row")
    verdicts = _verdicts(answered, narrowed, types, tools.seed)
    notes = [
        what_was_read(answered, texts, excerpt),
        f"{VERDICTS}.csv has {len(verdicts):,} verdicts for `riskassets calibrate --verdicts`"
        + (", with the same --taxonomy." if taxonomy else "."),
    ]
    return Discovery(topics, assignments(answered, list(map(numbers.get, main))), {VERDICTS: verdicts}, notes=notes)


def estimate(texts: Texts, tools: Tools, sample: int, excerpt: int, taxonomy: Path | None) -> Usage:
    """A rehearsal on a few texts, in which every answer names two choices."""
    used, lots = list[Usage](), random.Random(0)

    def choose(_: str, questions: list[tuple[Prompt[Any], Material]]) -> list[list[str] | None]:
        used.extend(prompt.estimate(material) for prompt, material in questions)
        return [lots.sample(list(asked["choices"]), min(2, len(asked["choices"]))) for _, asked in questions]

    few = texts.sample(min(sample, REHEARSED), tools.seed)
    _narrow(_materials(few, excerpt), _types(taxonomy, tools), choose)
    usage = sum(used, Usage()) * min(sample, len(texts))
    return Usage(usage.calls // len(few), usage.tokens // len(few))


def _types(file: Path | None, tools: Tools) -> list[Type]:
    table = with_definitions(read_taxonomy(file), tools.taxonomy) if file else tools.taxonomy
    types = [
        Type(name, (type_name(risk_class or ""), type_name(family or "")), definition)
        for name, risk_class, family, definition in table.select(
            "risk_type", "risk_class", "risk_family", "definition"
        ).rows()
    ]
    if len(longest := max((name for one in types for name in (one.name, *one.groups)), key=len)) > NAME_CHARACTERS:
        raise UserError(f"{file or 'The taxonomy'} has a name of over {NAME_CHARACTERS} characters: {longest[:40]}...")
    return types


def _materials(texts: Texts, excerpt: int) -> list[dict[str, str]]:
    """A risk factor is judged by its caption, which makes the verdict one on a sentence; a file's row by its text."""
    materials = []
    for caption, whole in texts.table.select("caption", "text").rows():
        parts = list(filter(None, (caption, whole.removeprefix(caption).strip())))
        text, context = parts.pop(0 if texts.are_risk_factors else -1), "".join(parts)
        text = clipped(text, excerpt - min(len(context), excerpt // 2))
        materials.append({"text": text, "context": clipped(context, excerpt - len(text))})
    return materials


def _narrow(materials: list[dict[str, str]], types: list[Type], choose: Chooser) -> list[Narrowing]:
    texts = [Narrowing(material, types, []) for material in materials]
    for depth, level in enumerate(("classes", "families")):
        asked = [(one, groups) for one in texts if len(groups := _groups(one.candidates, depth)) > 1]
        _choose_among(asked, level, choose)
        for one, _ in asked:
            kept = [] if one.chosen is None else ["", *one.chosen]
            one.candidates, one.chosen = [t for t in one.candidates if t.groups[depth] in kept], one.chosen and []
    asked = [(one, {t.name: t.definition for t in one.candidates}) for one in texts if one.candidates]
    _choose_among(asked, "types", choose)
    return texts


def _groups(types: list[Type], depth: int) -> Choices:
    """A class or a family is told by the names of its types."""
    members = defaultdict(list)
    for one in types:
        members[one.groups[depth]].append(one.name.replace("_", " "))
    return {group: ", ".join(names) for group, names in members.items() if group}


def _choose_among(asked: list[tuple[Narrowing, Choices]], level: str, choose: Chooser) -> None:
    """Choices too many for one prompt are asked a page at a time, and those chosen meet in another round."""
    while asked:
        pages = [_pages(tuple(choices.items())) for _, choices in asked]
        questions: list[tuple[Prompt[Any], Material]] = [
            (prompt, {"choices": page} | one.material)
            for (one, _), own in zip(asked, pages, strict=True)
            for prompt, page in own
        ]
        answers, again = iter(choose(level, questions)), []
        for (one, choices), own in zip(asked, pages, strict=True):
            given = [next(answers) for _ in own]
            one.chosen = None if None in given else [name for names in given for name in names or ()]
            if one.chosen and sum(map(bool, given)) > 1 and len(one.chosen) < len(choices):
                again.append((one, {name: choices[name] for name in one.chosen}))
        asked = again


@cache
def _pages(choices: tuple[tuple[str, str], ...]) -> list[tuple[Prompt[Any], Choices]]:
    pages = map(dict, packed([(name, clipped(text, MEANING_CHARACTERS)) for name, text in choices], PAGE_TOKENS))
    examples = [(_MADE_UP, _form(("weather",))(chosen=["weather"]))]
    return [(Prompt(CHOOSE, _form(tuple(page)), 15, examples), page) for page in pages]


def _form(names: tuple[str, ...]) -> Any:
    """It names the choices, so that a server which enforces it can give no other."""
    name: Any = Literal[names]
    return create_model("Chosen", __base__=Answer, chosen=(list[name], Field(max_length=MOST_CHOSEN)))


def _verdicts(texts: Texts, narrowed: list[Narrowing], types: list[Type], seed: int) -> pl.DataFrame:
    """Yes for the types chosen, and no for those passed over beside them.

    A type also gets as many noes as it has yeses from texts that went down other branches, or one that is alone in
    its family would have none. A full answer says no to nothing, as it may have had more to name.
    """
    ciks = texts.table["cik"] if texts.are_risk_factors else [None] * len(texts)
    judged = [
        (one.material["text"], "" if texts.are_risk_factors else one.material["context"], cik, one)
        for one, cik in zip(narrowed, ciks, strict=True)
    ]
    wanted, rows = Counter(name for one in narrowed for name in one.chosen or ()), []
    lots = random.Random(seed)
    for text, caption, cik, one in lots.sample(judged, len(judged)):
        chosen, shown = one.chosen or [], [candidate.name for candidate in one.candidates]
        noes = []
        if len(chosen) < MOST_CHOSEN:
            far = [other.name for other in types if wanted[other.name] > 0 and other.name not in shown][:MOST_CHOSEN]
            wanted.subtract(far)
            near = [name for name in shown if name not in chosen]
            noes = far + lots.sample(near, min(len(near), MOST_NEAR_MISSES))
        rows += [(text, name, "yes" if name in chosen else "no", caption, cik) for name in chosen + noes]
    schema = dict.fromkeys(("text", "risk_type", "verdict", "caption"), pl.String) | {"cik": pl.Int64}
    key = ("text", "caption", "risk_type")
    # One caption over two bodies may get both answers, and then it has none.
    agreed = pl.DataFrame(rows, schema, orient="row").filter(pl.col("verdict").n_unique().over(key) == 1)
    return agreed.unique(key, keep="first", maintain_order=True).sort("risk_type", "text", "caption")
