"""The assets that show the current calibration to a person."""

from typing import Any

import dagster as dg

from riskassets.atomic import write_atomically
from riskassets.defs.metadata import column_lineage, copied, describe, text_table
from riskassets.defs.resources import WarehouseFolder
from riskassets.risks.merging import save_proposals
from riskassets.risks.report import describe_types, near_thresholds, report_page
from riskassets.steps import calibrating
from riskassets.steps.calibration_plan import Plan
from riskassets.store.corpus import corpus_of


@dg.asset(
    deps=["thresholds"],
    group_name="calibration",
    metadata=column_lineage(
        type="thresholds.risk_type", merge_into="thresholds.risk_type", correlation="thresholds.keywords"
    ),
)
def merge_proposals(warehouse: WarehouseFolder) -> dg.MaterializeResult:
    """Types whose keyword scores are highly correlated, in merges.csv. Nothing merges until you approve it."""
    opened = warehouse.open()
    calibrations, calibration = opened.calibrations, opened.calibration()
    plan = Plan.current(calibrations)
    proposals = calibrating.merge_proposals(plan, calibration, corpus_of(opened, calibration.model))
    undecided = save_proposals(proposals, calibrations.merge_proposals)
    path = dg.MetadataValue.path(calibrations.merge_proposals)
    return dg.MaterializeResult(metadata=describe(proposals.lazy(), "") | {"path": path, "undecided": undecided})


@dg.asset(
    deps=["thresholds"],
    group_name="calibration",
    kinds={"html"},
    metadata=column_lineage(
        **copied("thresholds", "risk_type"), probability="thresholds.head", mention="thresholds.threshold"
    ),
)
def calibration_report(warehouse: WarehouseFolder) -> dg.MaterializeResult:
    """Each type's precision-recall curve and the sentences on both sides of its threshold, here and as a page."""
    opened = warehouse.open()
    calibrations, calibration = opened.calibrations, opened.calibration()
    near = near_thresholds(calibration, calibrations.verdicts(calibration), corpus_of(opened, calibration.model).pool)
    types = describe_types(calibration, near)
    write_atomically(calibrations.report, report_page(calibration.version, types).encode())
    metadata: dict[str, Any] = {"path": dg.MetadataValue.path(calibrations.report)}
    for one in types:
        image = f"\n\n![Precision against recall]({one['image']})" if one["image"] else ""
        metadata[f"{one['risk_type']}: curve"] = dg.MetadataValue.md(one["outcome"] + image)
        metadata[f"{one['risk_type']}: near the threshold"] = text_table(one["sentences"].drop("risk_type"))
    version = dg.DataVersion(calibration.version)
    return dg.MaterializeResult(metadata=metadata | describe(near.lazy(), ""), data_version=version)


review_assets = [merge_proposals, calibration_report]
