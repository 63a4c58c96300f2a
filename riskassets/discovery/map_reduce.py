"""The LLM summarises packs of texts, draws topics from samples of the summaries, and consolidates them."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil, comb
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import polars as pl
from pydantic import Field, create_model

from riskassets.discovery import assigning
from riskassets.discovery.asking import ask, assignments, excerpts, packed, what_was_read
from riskassets.discovery.assigning import MATCH, Scores
from riskassets.discovery.comparing import Labelled, compare, read_labelled
from riskassets.discovery.named import (
    TYPICAL_TOPIC,
    Named,
    Topic,
    topic_table,
    topics_of,
    vectors_of,
    without_duplicates,
)
from riskassets.discovery.shape import Discovery, Tools
from riskassets.discovery.texts import Texts
from riskassets.errors import UserError
from riskassets.llm import Answer, Prompt, Usage
from riskassets.risks.taxonomy import type_name

MIN_TEXTS = 10
INSTRUCTION_TOKENS, TOKENS_PER_TOPIC = 500, 50
SUMMARY_TOKENS = 1200  # of the longest
LEAST_ROOM = 2000  # tokens of material, which the longest excerpt takes


class Summary(Answer):
    points: list[Annotated[str, Field(max_length=240)]] = Field(min_length=1, max_length=15)


SUMMARISE = Prompt(
    "You are given many texts. Summarise the most notable issues that they raise, the most common first: one short "
    "sentence for each issue, without names of companies or people.",
    Summary,
    400,
)
_EACH = (
    "Give each topic a name of two to four words, and a description of one short sentence. Topics are specific, and do "
    "not overlap. List no more than `most`, the most common first."
)
EXTRACT = f"You are given summaries of a collection of texts. List the main topics of the texts. {_EACH}"
CONSOLIDATE = (
    "You are given topics that were drawn from samples of a collection of texts, each with the times it was drawn. "
    f"Make one final list, in which topics that mean the same are merged. {_EACH}"
)
_MADE_UP = {"most": 2, "summaries": [["The soup is cold.", "There is nowhere to park."], ["Bread is often stale."]]}
_MADE_UP_TOPICS = [
    Named(name="Food quality", description="Dishes are cold or stale."),
    Named(name="Parking", description="There are too few spaces."),
]


@dataclass(frozen=True)
class Options:
    sample: int
    excerpt: int
    topics: int
    context: int
    rounds: int
    assign: str
    assign_sample: int
    nli_model: str
    compare: Path | None

    @property
    def room(self) -> int:
        """The tokens of material in a prompt: the context, less the instructions and the answer."""
        return self.context - INSTRUCTION_TOKENS - max(SUMMARY_TOKENS, TOKENS_PER_TOPIC * self.topics)

    def listing(self, instructions: str) -> Prompt[Any]:
        form: Any = create_model(
            "Topics", __base__=Answer, topics=(list[Named], Field(min_length=1, max_length=self.topics))
        )
        examples = [(_MADE_UP, form(topics=_MADE_UP_TOPICS))] if instructions == EXTRACT else []
        return Prompt(instructions, form, 35 * self.topics, examples)

    def ways(self, tools: Tools) -> dict[str, Callable[[Sequence[Topic], Texts], Scores]]:
        ways: dict[str, Callable[[Sequence[Topic], Texts], Scores]] = {
            "regex": assigning.by_regex,
            "llm": partial(assigning.by_llm, tools=tools, excerpt=self.excerpt),
        }
        if self.nli_model != "none":
            ways["bart"] = partial(assigning.by_entailment, tools=tools, excerpt=self.excerpt, model=self.nli_model)
        return ways


def discover(texts: Texts, tools: Tools, **given: Any) -> Discovery:
    options = Options(**given)
    read, packs, labelled = _inputs(texts, tools, options)
    if options.assign == "bart" or (labelled and "bart" in options.ways(tools)):
        assigning.entailment_model(options.nli_model)  # one that is missing is known before any token is spent
    summaries = _summaries(packs, tools)
    topics = assigning.with_keywords(_topics(summaries, texts, tools, options), read, tools)
    assigned = texts if options.assign == "regex" else texts.sample(options.assign_sample, tools.seed)
    scores = options.ways(tools)[options.assign](topics, assigned)
    rows, columns = np.nonzero(scores >= MATCH)
    tables = {
        "keywords": topic_table(topics).with_columns(keywords=pl.Series([list(topic.keywords) for topic in topics])),
        "summaries": pl.DataFrame({"point": summaries}).with_row_index("pack", 1).explode("point"),
        "matches": assigned.table[rows].select(
            "text_id", topic_no=pl.Series(columns + 1), score=pl.Series(scores[rows, columns])
        ),
    }
    main = _main_topics(scores, topics, assigned)
    notes = [what_was_read(read, texts, options.excerpt), f"{len(main):,} texts were assigned, by {options.assign}."]
    if labelled:
        tables["comparison_by_topic"], tables["comparison"] = _compared(labelled, topics, tools, options)
        notes += [
            f"{way['way']}: micro-F1 {way['micro_f1'] or 0:.2f} on {len(labelled.texts):,} labelled texts, "
            f"in {way['seconds']:,.1f} s and {way['tokens']:,} tokens ({way['cached']:,} answers were cached)"
            for way in tables["comparison"].to_dicts()
        ]
    return Discovery(topic_table(topics), main, tables, notes=notes)


def estimate(texts: Texts, tools: Tools, **given: Any) -> Usage:
    """As if the LLM found all the topics that it may."""
    options = Options(**given)
    _, packs, labelled = _inputs(texts, tools, options)
    samples = _samples([[f"{pack:110}"] * 15 for pack in range(len(packs))], options, tools.seed)
    drawn = packed([TYPICAL_TOPIC.shown] * options.topics * len(samples), options.room)[0]
    usage = sum((SUMMARISE.estimate({"texts": pack}) for pack in packs), assigning.estimate_keywords(options.topics))
    usage = sum((options.listing(EXTRACT).estimate({"summaries": one}) for one in samples), usage)
    usage += options.listing(CONSOLIDATE).estimate({"topics": drawn})
    if options.assign == "llm":
        assigned = texts.sample(options.assign_sample, tools.seed)
        usage += assigning.estimate_by_llm(options.topics, assigned, options.excerpt)
    if labelled:
        usage += assigning.estimate_keywords(len(labelled.names))
        usage += assigning.estimate_by_llm(len(labelled.names), labelled.texts, options.excerpt)
    return usage


def _inputs(texts: Texts, tools: Tools, options: Options) -> tuple[Texts, list[list[str]], Labelled | None]:
    texts.require(MIN_TEXTS, "map-reduce")
    if options.room < LEAST_ROOM:
        raise UserError(f"--context {options.context} is too small for {options.topics} topics; lower --topics")
    if options.assign not in options.ways(tools):
        raise UserError("--assign bart needs a model; leave out --nli-model none")
    read = texts.sample(options.sample, tools.seed)
    labelled = (
        read_labelled(options.compare, texts.model, options.assign_sample, tools.seed) if options.compare else None
    )
    return read, packed(excerpts(read, options.excerpt), options.room), labelled


def _summaries(packs: list[list[str]], tools: Tools) -> list[list[str]]:
    assert tools.llm
    answers = ask(tools, "summarising", [(SUMMARISE, {"texts": pack}) for pack in packs])
    if not any(answers):
        raise tools.llm.nonsense("it wrote no summary")
    return [answer.points for answer in answers if answer]


def _samples(summaries: list[list[str]], options: Options, seed: int) -> list[list[list[str]]]:
    """Each is up to half of the summaries, and fits a prompt. None is drawn again before all have been."""
    lots, half = random.Random(seed), ceil(len(summaries) / 2)
    samples: list[list[list[str]]] = []
    while len(samples) < min(options.rounds, comb(len(summaries), half)):
        shuffled = lots.sample(summaries, len(summaries))
        samples += packed(shuffled[:half], options.room) + packed(shuffled[half:], options.room)
    different = dict.fromkeys(tuple(sorted(map(tuple, one))) for one in samples[: options.rounds])
    return [list(map(list, one)) for one in different]


def _topics(summaries: list[list[str]], texts: Texts, tools: Tools, options: Options) -> list[Topic]:
    """If what was drawn does not fit the last prompt, the topics drawn least often are left out."""
    assert tools.llm
    extract, most = options.listing(EXTRACT), {"most": options.topics}
    samples = _samples(summaries, options, tools.seed)
    lists = ask(tools, "extracting", [(extract, most | {"summaries": one}) for one in samples])
    topics = without_duplicates([topic for one in lists if one for topic in topics_of(one.topics)], texts)
    if topics and len(samples) > 1:
        drawn = packed([topic.shown | {"times": topic.times} for topic in topics], options.room)[0]
        [final] = ask(tools, "consolidating", [(options.listing(CONSOLIDATE), most | {"topics": drawn})])
        topics = without_duplicates(topics_of(final.topics if final else []), texts)
    if not topics:
        raise tools.llm.nonsense("it gave no list of topics")
    return topics


def _main_topics(scores: Scores, topics: list[Topic], texts: Texts) -> pl.DataFrame:
    """The best score, and of equal ones the nearest topic. With no match and an answer missing, a text has no row."""
    best = np.nan_to_num(scores).max(axis=1)
    likeness = np.where(scores == best[:, None], texts.embeddings @ vectors_of(topics, texts).T, -np.inf)
    numbers = pl.Series(likeness.argmax(axis=1) + 1).set(pl.Series(best < MATCH), None)
    return assignments(texts, numbers.to_list()).filter(pl.Series((best >= MATCH) | ~np.isnan(scores).any(axis=1)))


def _compared(
    labelled: Labelled, found: list[Topic], tools: Tools, options: Options
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A label that names a topic that was found is that topic. Any other gets keywords of its own."""
    assert tools.llm
    known = {type_name(topic.name): topic for topic in found}
    if others := [Topic(name) for name in labelled.names if type_name(name) not in known]:
        known |= {type_name(topic.name): topic for topic in assigning.with_keywords(others, labelled.texts, tools)}
    return compare(options.ways(tools), [known[type_name(name)] for name in labelled.names], labelled, tools.llm)
