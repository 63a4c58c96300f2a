"""The unpartitioned assets that decide what counts as a mention. They stay out of the routine jobs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import dagster as dg
import polars as pl

from riskassets.defs.metadata import column_lineage, copied, describe
from riskassets.defs.resources import LanguageModel, WarehouseFolder
from riskassets.llm import LLM, Usage
from riskassets.risks.asking import VERDICTS_PER_TYPE
from riskassets.risks.calibration import shipped_calibration
from riskassets.risks.model import shipped_model
from riskassets.risks.taxonomy import TAXONOMY_SCHEMA
from riskassets.risks.verdicts import VERDICTS_SCHEMA
from riskassets.steps import calibrating
from riskassets.steps.calibration_plan import Plan
from riskassets.store.corpus import Corpus, corpus_of
from riskassets.store.warehouse import Warehouse

_shipped = shipped_calibration()
external_assets = [
    dg.AssetSpec(
        "model",
        description="The sentence encoder and context reader, as `riskassets retrain` makes them.",
        group_name="shipped",
        kinds={"onnx"},
        metadata={"version": shipped_model().version}
        | describe(pl.LazyFrame({"encoder": ["encoder.onnx"], "reader": ["reader.onnx"]}), "model")
        | column_lineage(encoder="", reader=""),
    ),
    dg.AssetSpec(
        "shipped_calibration",
        description="The 80 shipped types, calibrated on model-labelled sentences that do not ship.",
        group_name="shipped",
        deps=["model"],
        kinds={"parquet"},
        metadata={"version": _shipped.version}
        | describe(_shipped.table.lazy(), "thresholds")
        | column_lineage(head="model.encoder model.reader"),
    ),
]


class FileConfig(dg.Config):
    file: str | None = None


class TaxonomyConfig(FileConfig):
    """As the options of `riskassets calibrate`."""

    replace: bool = False
    remove: list[str] | None = None
    merges: str | None = None
    embedding_model: str | None = None
    ask_again: bool = False


class VerdictsConfig(dg.Config):
    per_type: int = VERDICTS_PER_TYPE


class ThresholdsConfig(dg.Config):
    in_place: bool = False  # learn the current calibration again, and leave the previous one to go back to


def _path(file: str | None) -> Path | None:
    return Path(file) if file else None


def _draft(warehouse: Warehouse) -> Plan:
    return Plan.load(warehouse.calibrations, warehouse.calibrations.draft())


def _stored(warehouse: Warehouse, plan: Plan, asset: str, table: pl.DataFrame, **metadata: Any) -> dg.MaterializeResult:
    key = warehouse.calibrations.save_draft(plan.state, asset, table)
    return dg.MaterializeResult(metadata=describe(table.lazy(), asset) | metadata, data_version=dg.DataVersion(key))


def _asked(
    asset: str, step: Callable[[Plan, Corpus, LLM | None], pl.DataFrame], warehouse: Warehouse, llm: LanguageModel
) -> dg.MaterializeResult:
    plan, client = _draft(warehouse), llm.open(warehouse)
    before = client.usage if client else Usage()
    table = step(plan, corpus_of(warehouse, plan.model), client)
    used = client.usage - before if client else Usage()
    return _stored(warehouse, plan, asset, table, **used.as_metadata())


@dg.asset(
    deps=["shipped_calibration"],
    group_name="calibration",
    metadata=column_lineage(**copied("shipped_calibration", *TAXONOMY_SCHEMA)),
)
def taxonomy(config: TaxonomyConfig, warehouse: WarehouseFolder) -> dg.MaterializeResult:
    """The risk types: the shipped ones, and those of your files (config: `file`). It starts a new draft."""
    opened = warehouse.open()
    plan = Plan.current(opened.calibrations).changed(
        _path(config.file),
        config.replace,
        config.remove or (),
        _path(config.merges),
        config.embedding_model,
        config.ask_again,
    )
    return _stored(opened, plan, "taxonomy", plan.taxonomy)


@dg.asset(
    deps=[taxonomy],
    group_name="calibration",
    metadata=column_lineage(**dict.fromkeys(VERDICTS_SCHEMA, "") | copied("taxonomy", "risk_type")),
)
def verdicts(config: FileConfig, warehouse: WarehouseFolder) -> dg.MaterializeResult:
    """Your answers to whether a sentence speaks of a type (config: `file`). They override the LLM's."""
    plan = _draft(opened := warehouse.open()).with_verdicts(_path(config.file))
    estimate = plan.estimate(VERDICTS_PER_TYPE)
    lacking = {"types_without_verdicts": len(plan.to_ask), "estimated_llm_calls": estimate.calls}
    return _stored(opened, plan, "verdicts", plan.verdicts, **lacking, estimated_llm_tokens=estimate.tokens)


@dg.asset(
    deps=["shipped_calibration", taxonomy, verdicts],
    group_name="calibration",
    metadata=column_lineage(
        **copied("taxonomy", "risk_type"),
        keyword="shipped_calibration.keywords taxonomy.definition verdicts.text",
        weight="shipped_calibration.keywords verdicts.verdict",
    ),
)
def keyword_lists(warehouse: WarehouseFolder, llm: LanguageModel) -> dg.MaterializeResult:
    """Weighted phrases for each type: written by the LLM and refined on the corpus, or drawn from your verdicts."""
    return _asked("keyword_lists", calibrating.keyword_lists, warehouse.open(), llm)


@dg.asset(
    deps=["model", taxonomy, verdicts, keyword_lists],
    group_name="calibration",
    metadata=column_lineage(
        **copied("taxonomy", "risk_type", "definition"),
        text="model.reader keyword_lists.keyword verdicts.verdict",
        verdict="taxonomy.definition",
    ),
)
def llm_verdicts(config: VerdictsConfig, warehouse: WarehouseFolder, llm: LanguageModel) -> dg.MaterializeResult:
    """The LLM's verdicts: on the sentences that teach the most, and on a stratified sample of other companies."""
    step = partial(calibrating.llm_verdicts, count=config.per_type)
    return _asked("llm_verdicts", step, warehouse.open(), llm)


@dg.asset(
    deps=["model", "shipped_calibration", taxonomy, verdicts, keyword_lists, llm_verdicts],
    group_name="calibration",
    metadata=column_lineage(
        **copied("taxonomy", *TAXONOMY_SCHEMA),
        head="shipped_calibration.head model.reader verdicts.verdict llm_verdicts.verdict keyword_lists.keyword",
        threshold="shipped_calibration.threshold",
        **{
            name: f"shipped_calibration.{name} verdicts.verdict llm_verdicts.verdict llm_verdicts.weight"
            for name in ("precision", "recall")
        },
        verified_by="shipped_calibration.verified_by verdicts.given_by llm_verdicts.given_by",
    ),
)
def thresholds(config: ThresholdsConfig, warehouse: WarehouseFolder) -> dg.MaterializeResult:
    """Each type's learned probability and its threshold, verified on held-out verdicts. The draft becomes current."""
    plan = _draft(opened := warehouse.open())
    calibration, used = calibrating.thresholds(plan, corpus_of(opened, plan.model), opened.calibrations)
    opened.calibrations.adopt(calibration, used, config.in_place)
    metadata = describe(calibration.table.lazy(), "thresholds")
    return dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(calibration.version))


calibration_assets = [taxonomy, verdicts, keyword_lists, llm_verdicts, thresholds]
