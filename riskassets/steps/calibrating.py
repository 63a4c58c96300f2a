"""The calibration's assets. They start from the shipped calibration, and keep what earlier runs were given."""

from pathlib import Path

import polars as pl

from riskassets.errors import UserError
from riskassets.risks import taxonomy as taxonomies
from riskassets.risks.calibration import Calibration, shipped_calibration
from riskassets.risks.keywords import keywords_from_verdicts
from riskassets.risks.learning import recalibrate
from riskassets.risks.model import shipped_model
from riskassets.risks.verdicts import VERDICTS_SCHEMA, as_evidence, merged, read_verdicts
from riskassets.store.warehouse import Warehouse


def _stored(warehouse: Warehouse, asset: str) -> pl.DataFrame:
    if (table := warehouse.calibration_input(asset)) is None:
        raise UserError(f"{asset} is missing; materialize it first")
    return table


def taxonomy(warehouse: Warehouse, file: Path | None) -> pl.DataFrame:
    """The shipped types, the user's from earlier files, and those of `file`."""
    types = shipped_calibration().table.select(*taxonomies.TAXONOMY_SCHEMA)
    if (earlier := warehouse.calibration_input("taxonomy")) is not None:
        types = pl.concat([types, earlier]).unique("risk_type", keep="first", maintain_order=True)
    return taxonomies.extended(types, file) if file else types


def verdicts(warehouse: Warehouse, file: Path | None) -> pl.DataFrame:
    earlier = warehouse.calibration_input("verdicts")
    earlier = pl.DataFrame(schema=VERDICTS_SCHEMA) if earlier is None else earlier
    return (
        merged(earlier, read_verdicts(file, _stored(warehouse, "taxonomy")["risk_type"].to_list())) if file else earlier
    )


def keyword_lists(warehouse: Warehouse) -> pl.DataFrame:
    """The shipped lists, and for each of the user's types one drawn from its verdicts."""
    shipped, given = shipped_calibration(), _stored(warehouse, "verdicts")
    added = _stored(warehouse, "taxonomy").filter(~pl.col("risk_type").is_in(shipped.types))
    lists = (
        keywords_from_verdicts(one, as_evidence(given, one["risk_type"].to_list())) for one in added.iter_slices(1)
    )
    return pl.concat([shipped.keyword_lists, *lists])


def thresholds(warehouse: Warehouse) -> Calibration:
    types, lists, given = (_stored(warehouse, asset) for asset in ("taxonomy", "keyword_lists", "verdicts"))
    if set(types["risk_type"]) != set(lists["risk_type"]):
        raise UserError("keyword_lists is out of date; materialize it first")
    return recalibrate(shipped_calibration(), types, lists, given, shipped_model())
