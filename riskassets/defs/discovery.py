"""An asset and a job for each discovery method. They stay out of the routine jobs."""

from typing import Any

import click
import dagster as dg

from riskassets.defs.metadata import column_lineage, describe
from riskassets.defs.resources import LanguageModel, WarehouseFolder
from riskassets.discovery.methods import METHODS, SHARED_OPTIONS, Method
from riskassets.steps.discovering import discover
from riskassets.store.snapshots import content_key


def _field(option: click.Option) -> dg.Field:
    kinds = {click.types.BoolParamType: bool, click.types.IntParamType: int, click.types.FloatParamType: float}
    kind = next((kind for of_click, kind in kinds.items() if isinstance(option.type, of_click)), str)
    return dg.Field(dg.Noneable(kind), default_value=option.default, description=option.help)


def _asset(method: Method) -> dg.AssetsDefinition:
    options = {str(option.name): option for option in (*SHARED_OPTIONS, *method.options)}
    sources = "sentences.text" if method.name == "lda" else "sentences.text embeddings.embedding"

    @dg.asset(
        name=method.asset,
        description=method.summary,
        group_name="discovery",
        deps=[source.split(".")[0] for source in sources.split()],
        config_schema={name: _field(option) for name, option in options.items()},
        kinds={"parquet"},
        metadata=column_lineage(**dict.fromkeys(("topic_no", "label", "words", "size"), sources)),
    )
    def topics(
        context: dg.AssetExecutionContext, warehouse: WarehouseFolder, llm: LanguageModel
    ) -> dg.MaterializeResult:
        # The UI's settings meet the same limits as the command's.
        config = context.op_execution_context.op_config
        given = {name: options[name].default if value is None else value for name, value in config.items()}
        settings = {name: options[name].type(value, options[name]) for name, value in given.items()}
        opened = warehouse.open()
        found = discover(opened, method, settings, None if method.llm == "unused" else llm.open(opened))
        metadata: dict[str, Any] = {
            "path": dg.MetadataValue.path(found.folder),
            "texts": len(found.assignments),
            "outliers": found.assignments["topic_no"].null_count(),
            "largest": dg.MetadataValue.json(
                found.topics.sort("size", descending=True, maintain_order=True).head(10).to_dicts()
            ),
            "notes": dg.MetadataValue.json(found.notes),
            **found.usage.as_metadata(),
        }
        version = dg.DataVersion(content_key(found.topics.rows(), found.assignments.rows()))
        return dg.MaterializeResult(metadata=describe(found.topics.lazy(), "topics") | metadata, data_version=version)

    return topics


discovery_assets = [_asset(method) for method in METHODS]
discovery_jobs = [dg.define_asset_job(method.job, [method.asset], description=method.summary) for method in METHODS]
