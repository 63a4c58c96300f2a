"""The jobs. Publishing is apart from the backfill, as a publish after every year would make it quadratic."""

import dagster as dg

from riskassets.defs.analysis import analysis_assets
from riskassets.defs.calibration import calibration_assets
from riskassets.defs.publishing import duckdb_file
from riskassets.defs.review import review_assets
from riskassets.defs.yearly import yearly_assets

backfill_job = dg.define_asset_job(
    "backfill",
    yearly_assets,
    description="Reads and counts one filing year in each run. The publish_when_idle sensor publishes after the last.",
)
daily_job = dg.define_asset_job(
    "daily",
    [*yearly_assets, *analysis_assets, duckdb_file],
    description="Reads and counts what is new in one filing year, and publishes.",
)
publish_job = dg.define_asset_job(
    "publish",
    [*analysis_assets, duckdb_file],
    description="Brings changes and peers up to date, and publishes every year's last good data.",
)
calibrate_job = dg.define_asset_job(
    "calibrate",
    [*calibration_assets, *review_assets],
    description="Learns your risk types, from an LLM's verdicts and your own. Then backfill every year.",
)
review_job = dg.define_asset_job("review", review_assets, description="Reports on the current calibration.")
