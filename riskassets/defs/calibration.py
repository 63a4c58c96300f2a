"""The unpartitioned assets that decide what counts as a mention. They stay out of the routine jobs."""

from pathlib import Path

import dagster as dg
import polars as pl

from riskassets.defs.metadata import column_lineage, copied, describe
from riskassets.defs.resources import WarehouseFolder
from riskassets.risks.calibration import shipped_calibration
from riskassets.risks.model import shipped_model
from riskassets.risks.taxonomy import TAXONOMY_SCHEMA
from riskassets.risks.verdicts import VERDICTS_SCHEMA
from riskassets.steps import calibrating
from riskassets.store.snapshots import content_key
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

    def path(self) -> Path | None:
        return Path(self.file) if self.file else None


def _stored(warehouse: Warehouse, asset: str, table: pl.DataFrame) -> dg.MaterializeResult:
    warehouse.save_calibration_input(asset, table)
    version = dg.DataVersion(content_key(table.write_ndjson()))
    return dg.MaterializeResult(metadata=describe(table.lazy(), asset), data_version=version)


@dg.asset(
    deps=["shipped_calibration"],
    group_name="calibration",
    metadata=column_lineage(**copied("shipped_calibration", *TAXONOMY_SCHEMA)),
)
def taxonomy(config: FileConfig, warehouse: WarehouseFolder) -> dg.MaterializeResult:
    """The risk types: the shipped ones, and those of your files (config: `file`)."""
    opened = warehouse.open()
    return _stored(opened, "taxonomy", calibrating.taxonomy(opened, config.path()))


@dg.asset(
    deps=[taxonomy],
    group_name="calibration",
    metadata=column_lineage(**dict.fromkeys(VERDICTS_SCHEMA, "") | copied("taxonomy", "risk_type")),
)
def verdicts(config: FileConfig, warehouse: WarehouseFolder) -> dg.MaterializeResult:
    """Your answers to whether a sentence speaks of a type (config: `file`)."""
    opened = warehouse.open()
    return _stored(opened, "verdicts", calibrating.verdicts(opened, config.path()))


@dg.asset(
    deps=["shipped_calibration", taxonomy, verdicts],
    group_name="calibration",
    metadata=column_lineage(
        **copied("taxonomy", "risk_type"),
        keyword="shipped_calibration.keywords taxonomy.definition verdicts.text",
        weight="shipped_calibration.keywords verdicts.verdict",
    ),
)
def keyword_lists(warehouse: WarehouseFolder) -> dg.MaterializeResult:
    """Weighted phrases for each type: its definition, and what sets its yes sentences apart."""
    opened = warehouse.open()
    return _stored(opened, "keyword_lists", calibrating.keyword_lists(opened))


@dg.asset(
    deps=["model", "shipped_calibration", taxonomy, verdicts, keyword_lists],
    group_name="calibration",
    metadata=column_lineage(
        **copied("taxonomy", *TAXONOMY_SCHEMA),
        head="shipped_calibration.head model.reader verdicts.verdict keyword_lists.keyword",
        **{name: f"shipped_calibration.{name} verdicts.verdict" for name in ("threshold", "precision", "recall")},
        verified_by="shipped_calibration.verified_by verdicts.given_by",
    ),
)
def thresholds(warehouse: WarehouseFolder) -> dg.MaterializeResult:
    """Each type's learned probability and its threshold, verified on held-out verdicts."""
    opened = warehouse.open()
    calibration = calibrating.thresholds(opened)
    opened.adopt_calibration(calibration)
    metadata = describe(calibration.table.lazy(), "thresholds")
    return dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(calibration.version))


calibration_assets = [taxonomy, verdicts, keyword_lists, thresholds]
