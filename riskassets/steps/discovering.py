"""Running a discovery method, and keeping what it found."""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl

from riskassets.atomic import write_atomically
from riskassets.discovery.methods import Method
from riskassets.discovery.shape import Discovery, Tools
from riskassets.discovery.texts import Texts, read_texts
from riskassets.discovery.words import distinctive_words
from riskassets.errors import UserError
from riskassets.llm import LLM, Usage
from riskassets.risks.taxonomy import TAXONOMY_SCHEMA
from riskassets.spreadsheet import as_csv
from riskassets.steps.workers import progress
from riskassets.store.discovery_tables import FACTOR_TOPICS, TOPICS
from riskassets.store.factors import risk_factor_texts
from riskassets.store.warehouse import Warehouse

RECORD = "run.json"
_OPTIONAL = {"description": pl.String, "map_x": pl.Float64, "map_y": pl.Float64}
Settings = Mapping[str, Any]  # a value for each of the shared options and the method's


@dataclass(frozen=True)
class Outcome:
    topics: pl.DataFrame
    assignments: pl.DataFrame
    folder: Path
    usage: Usage
    notes: list[str]


def estimate(warehouse: Warehouse, method: Method, settings: Settings) -> Usage:
    texts, tools, options = _inputs(warehouse, method, settings, None)
    return method.load().estimate(texts, tools, **options)


def discover(warehouse: Warehouse, method: Method, settings: Settings, llm: LLM | None) -> Outcome:
    """The topics of a user's file go to files alone: the warehouse's own stay as they are."""
    require_llm(method, bool(llm))
    module, folder = method.load(), _folder(warehouse, method, settings)
    texts, tools, options = _inputs(warehouse, method, settings, llm)
    _own_files(folder, {"topics.csv"}, settings)  # a folder that will not do is known before the work
    before = llm.usage if llm else Usage()
    found: Discovery = module.discover(texts, tools, **options)
    usage = llm.usage - before if llm else Usage()
    assigned = found.assignments.select("text_id", pl.col("topic_no").cast(pl.Int32))
    read = texts.table.join(assigned, "text_id", validate="1:1", maintain_order="left")
    read = read.with_columns(method=pl.lit(method.name))
    topics = _described(found.topics, read).with_columns(method=pl.lit(method.name)).select(TOPICS.names)
    labelled = read.join(topics.select("topic_no", "label"), "topic_no", "left", maintain_order="left")
    if texts.are_risk_factors:
        tables = {"factor_topics": labelled.select(*FACTOR_TOPICS.names, "label", "cik", "filing_year", "caption")}
    else:
        tables = {"text_topics": labelled.select("method", "text_id", "id", "topic_no", "label", "text")}
    files = {f"{name}.csv": _csv(table) for name, table in ({"topics": topics} | tables | found.tables).items()}
    _write(folder, files | found.files, settings, usage)
    if texts.are_risk_factors:
        result = {TOPICS.name: topics, FACTOR_TOPICS.name: read.select(FACTOR_TOPICS.names)}
        warehouse.results.save(f"topics-{method.name}", result, read.select("filing_id", "input_key").unique())
    return Outcome(topics, assigned, folder, usage, found.notes)


def require_llm(method: Method, has_one: bool) -> None:
    if method.llm == "needed" and not has_one:
        raise UserError(
            f"{method.name} needs an LLM: name one in RISKASSETS_LLM_MODEL, and set OPENAI_BASE_URL or a key"
        )


def _inputs(
    warehouse: Warehouse, method: Method, settings: Settings, llm: LLM | None
) -> tuple[Texts, Tools, dict[str, Any]]:
    calibration, years = warehouse.calibration(), (settings["first_year"], settings["last_year"])
    if settings["texts"] and any(years):
        raise UserError("--first-year and --last-year choose among filings, so they do not go with --texts")
    if settings["texts"]:
        texts = read_texts(settings["texts"], calibration.model)
    else:
        texts = risk_factor_texts(warehouse, *years)
    if not len(texts):
        raise UserError(f"Too little data: {texts.source} has no texts")
    tools = Tools(settings["seed"], llm, calibration.table.select(*TAXONOMY_SCHEMA), progress)
    return texts, tools, {str(option.name): settings[str(option.name)] for option in method.options}


def _folder(warehouse: Warehouse, method: Method, settings: Settings) -> Path:
    of_file = f"texts/{settings['texts'].name}" if settings["texts"] else ""
    return settings["output"] or warehouse.root / "discovery" / of_file / method.name


def _described(topics: pl.DataFrame, read: pl.DataFrame) -> pl.DataFrame:
    topics = topics.with_columns(pl.col("topic_no").cast(pl.Int32))
    if "words" not in topics:
        topics = topics.join(distinctive_words(read), "topic_no", "left")
    topics = topics.with_columns(
        pl.lit(None, kind).alias(name) for name, kind in _OPTIONAL.items() if name not in topics
    )
    topics = topics.join(read.group_by("topic_no").len("size"), "topic_no", "left").sort("topic_no")
    return topics.with_columns(
        pl.col("words").list.join(", ").fill_null(""), pl.col("size").fill_null(0).cast(pl.Int32)
    )


def _csv(table: pl.DataFrame) -> bytes:
    return as_csv(table.with_columns(pl.col(pl.List(pl.String)).list.join(", ")).to_dicts(), table.columns)


def _own_files(folder: Path, wanted: Collection[str], settings: Settings) -> set[str]:
    """Those of the run before: the only ones that may be replaced or removed."""
    folder.mkdir(parents=True, exist_ok=True)
    record = folder / RECORD
    try:
        earlier = set(json.loads(record.read_bytes())["files"]) if record.exists() else set()
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{record} is not of `riskassets discover`; give another --output") from error
    own = {path.name for path in folder.iterdir() if path.name in earlier and path not in settings.values()}
    if taken := [name for name in wanted if name not in own and (folder / name).exists()]:
        raise UserError(f"{folder / taken[0]} would be overwritten; give another --output")
    return own


def _write(folder: Path, files: dict[str, bytes], settings: Settings, usage: Usage) -> None:
    earlier = _own_files(folder, files, settings)

    def note(names: set[str]) -> None:
        about = {"settings": dict(settings), "llm": asdict(usage), "files": sorted(names)}
        write_atomically(folder / RECORD, json.dumps(about, indent=2, default=str).encode())

    note(earlier | set(files))
    for name, content in files.items():
        write_atomically(folder / name, content)
    for name in earlier - set(files):
        (folder / name).unlink()
    note(set(files))
