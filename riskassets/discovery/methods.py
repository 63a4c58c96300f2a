"""The methods and their options, which drive both the command line and the assets. It imports none of them.

A method is the module of its name, with `discover(texts, tools, **options) -> Discovery`. One that can use an LLM
also has `estimate(texts, tools, **options) -> Usage`.
"""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

import click
from click import IntRange

PATH = click.Path(path_type=Path, resolve_path=True)


def option(name: str, kind: Any, default: Any, help: str) -> click.Option:
    """`kind` is bool for a flag, or a type of click's."""
    if kind is bool:
        return click.Option([name], is_flag=True, default=default, help=help)
    return click.Option([name], type=kind, default=default, help=help, show_default=True)


@dataclass(frozen=True)
class Method:
    name: str
    summary: str
    options: tuple[click.Option, ...] = ()
    llm: Literal["unused", "optional", "needed"] = "unused"

    @property
    def identifier(self) -> str:
        return self.name.replace("-", "_")

    @property
    def asset(self) -> str:
        return f"topics_{self.identifier}"

    @property
    def job(self) -> str:
        return f"discover_{self.identifier}"

    def load(self) -> ModuleType:
        return import_module(f"riskassets.discovery.{self.identifier}")


SHARED_OPTIONS = (
    option("--texts", PATH, None, "A CSV with a text column, to read instead of the warehouse's risk factors."),
    option("--first-year", IntRange(1990, 2100), None, "Leave out filings before this year."),
    option("--last-year", IntRange(1990, 2100), None, "Leave out filings after this year."),
    option("--output", PATH, None, "The folder for the results.  [default: under discovery/ in the warehouse]"),
    option("--seed", IntRange(0, 2**32 - 1), 0, "The same seed gives the same topics."),
)

_TOPICS = option("--topics", IntRange(2, 500), None, "How many to find.  [default: by the number of texts]")
_PRIOR = click.FloatRange(0.001, 50)
_READING = (
    option("--sample", IntRange(1), 1000, "How many texts the LLM reads, drawn at random. The cost grows with it."),
    option("--excerpt", IntRange(50, 2000), 800, "How many characters it reads of each."),
)

METHODS: tuple[Method, ...] = (
    Method(
        "lda",
        "Topics as words that occur together, by latent Dirichlet allocation.",
        (
            _TOPICS,
            option(
                "--unit",
                click.Choice(["whole", "50", "100", "200"]),
                None,
                "Fit on whole texts (the default), or chunks of so many words.",
            ),
            option("--alpha", _PRIOR, None, "The prior of a text's topics.  [default: 1 / topics]"),
            option("--eta", _PRIOR, None, "The prior of a topic's words.  [default: 1 / topics]"),
            option("--sweep", bool, False, "Choose those of the four that are not given, by coherence and perplexity."),
        ),
    ),
    Method(
        "bertopic",
        "Topics as clusters of embeddings, with a map, and names by the LLM if there is one.",
        (
            _TOPICS,
            option("--embedding-model", click.STRING, None, "Of sentence-transformers.  [default: the warehouse's]"),
            option(
                "--clustering", click.Choice(["linkage", "hdbscan"]), "linkage", "hdbscan needs the bertopic extra."
            ),
        ),
        llm="optional",
    ),
    Method(
        "iterative",
        "An LLM grows a list of risks chunk by chunk, and merges its duplicates.",
        (*_READING, option("--categories", click.STRING, None, "With commas between.  [default: the risk classes]")),
        llm="needed",
    ),
    Method(
        "taxonomy",
        "An LLM narrows each text from class to family to type, and its answers become verdicts.",
        (*_READING, option("--taxonomy", PATH, None, "A CSV, TSV or YAML of types.  [default: the warehouse's]")),
        llm="needed",
    ),
    Method(
        "map-reduce",
        "An LLM summarises packs of texts, and draws topics from the summaries.",
        (
            *_READING,
            option("--topics", IntRange(2, 100), 30, "The most to find."),
            option("--context", IntRange(4096), 8192, "The tokens that the LLM takes, with its answer."),
            option("--rounds", IntRange(1, 200), 20, "How many samples of the summaries to draw topics from."),
            option("--assign", click.Choice(["regex", "llm", "bart"]), "regex", "How texts get their topics."),
            option("--assign-sample", IntRange(1), 100, "How many texts llm, bart and --compare take."),
            option("--nli-model", click.STRING, "facebook/bart-large-mnli", "For bart: a name, a folder or none."),
            option("--compare", PATH, None, "A CSV of text and labels, on which to compare the ways to assign."),
        ),
        llm="needed",
    ),
)
