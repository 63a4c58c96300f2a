"""The Dagster code location. RISKASSETS_WAREHOUSE names the warehouse folder."""

import os

import dagster as dg

from riskassets.defs.alerts import alert_on_failure, alert_when_stale
from riskassets.defs.analysis import analysis_assets
from riskassets.defs.automation import daily_schedule, publish_when_idle, read_new_files, show_shipped_calibration
from riskassets.defs.calibration import calibration_assets, external_assets
from riskassets.defs.classifiers import classifier_assets, classifier_jobs
from riskassets.defs.discovery import discovery_assets, discovery_jobs
from riskassets.defs.jobs import backfill_job, calibrate_job, daily_job, publish_job, review_job
from riskassets.defs.publishing import duckdb_file
from riskassets.defs.resources import LanguageModel, WarehouseFolder
from riskassets.defs.review import review_assets
from riskassets.defs.volatility import volatility_assets, volatility_job
from riskassets.defs.yearly import yearly_assets

defs = dg.Definitions(
    assets=[
        *external_assets,
        *calibration_assets,
        *review_assets,
        *yearly_assets,
        *analysis_assets,
        *discovery_assets,
        *volatility_assets,
        *classifier_assets,
        duckdb_file,
    ],
    jobs=[
        backfill_job,
        daily_job,
        publish_job,
        calibrate_job,
        review_job,
        volatility_job,
        *discovery_jobs,
        *classifier_jobs,
    ],
    schedules=[daily_schedule],
    sensors=[publish_when_idle, read_new_files, alert_on_failure, alert_when_stale, show_shipped_calibration],
    resources={
        "warehouse": WarehouseFolder(
            path=os.environ.get("RISKASSETS_WAREHOUSE", "warehouse"), scheduler=os.environ.get("RISKASSETS_SCHEDULER")
        ),
        "llm": LanguageModel(),
    },
    # Each asset spreads its own shards over the cores; a process for each step would only add start-up time.
    executor=dg.in_process_executor,
)
