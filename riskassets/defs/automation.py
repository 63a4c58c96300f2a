"""What launches runs by itself."""

from zoneinfo import ZoneInfo

import dagster as dg

from riskassets.defs.jobs import backfill_job, daily_job, publish_job
from riskassets.defs.metadata import describe
from riskassets.defs.resources import WarehouseFolder
from riskassets.risks.calibration import shipped_calibration
from riskassets.store.publish import fingerprint, is_published

_EDGAR_TIME = "America/New_York"
_UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
]


@dg.schedule(job=daily_job, cron_schedule="0 6 * * *", execution_timezone=_EDGAR_TIME)
def daily_schedule(
    context: dg.ScheduleEvaluationContext, warehouse: WarehouseFolder
) -> list[dg.RunRequest] | dg.SkipReason:
    """Each morning, the saved sources' new filings of this year; in January, of last year too.

    An earlier year that has lost a shard goes first, since nothing can be published without it.
    """
    opened = warehouse.open()
    if not opened.library.has_real_source():
        return dg.SkipReason(
            "No source is saved yet. Add one with `riskassets run --filings`, --tickers or --all-filers."
        )
    day = context.scheduled_execution_time.astimezone(ZoneInfo(_EDGAR_TIME))
    years = [day.year - 1, day.year] if day.month == 1 else [day.year]
    broken = [n for n, release in opened.publishable().items() if not opened.year(n).is_whole(release)]
    return [dg.RunRequest(run_key=f"{day:%F}-{year}", partition_key=str(year)) for year in sorted({*broken, *years})]


@dg.sensor(job=backfill_job, minimum_interval_seconds=30)
def read_new_files(
    context: dg.SensorEvaluationContext, warehouse: WarehouseFolder
) -> list[dg.RunRequest] | dg.SkipReason:
    """Reads what is dropped into a saved folder, once the folder has stayed the same for a tick."""
    library = warehouse.open().library
    state = library.folder_state()
    if context.cursor == f"{state} read":
        return dg.SkipReason("No folder has changed.")
    if context.cursor != state:
        context.update_cursor(state)
        return dg.SkipReason("A folder has changed, and files may still be arriving.")
    folders = [source for source in library.sources() if source.kind == "folder"]
    survey = library.survey(folders)
    for problem in survey.problems:
        context.log.warning(problem)
    context.update_cursor(f"{state} read")
    config = {"ops": {"filings": {"config": {"only_saved": [source.name for source in folders]}}}}
    return [dg.RunRequest(partition_key=str(year), run_config=config) for year in survey.years]


@dg.sensor(job=publish_job, minimum_interval_seconds=15, default_status=dg.DefaultSensorStatus.RUNNING)
def publish_when_idle(context: dg.SensorEvaluationContext, warehouse: WarehouseFolder) -> dg.RunRequest | dg.SkipReason:
    """Publishes once when a backfill ends, even if some of its years failed."""
    opened = warehouse.open()
    if not opened.releases() or is_published(opened):
        return dg.SkipReason("There is nothing new to publish.")
    if context.instance.get_runs_count(dg.RunsFilter(statuses=_UNFINISHED)):
        return dg.SkipReason("Runs are still going.")
    # A publish that failed is tried again after the next run of any other job, not at every tick.
    others = (run.run_id for run in context.instance.get_runs(limit=50) if run.job_name != publish_job.name)
    return dg.RunRequest(run_key=f"{fingerprint(opened)}-{next(others, '')}")


@dg.sensor(minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
def show_shipped_calibration(context: dg.SensorEvaluationContext) -> dg.SensorResult:
    """Until you calibrate, the shipped lists and thresholds are in use. Without this the UI would call them missing."""
    shipped = shipped_calibration()
    events = [
        dg.AssetMaterialization(asset, "From the shipped calibration.", describe(table.lazy(), asset))
        for asset, table in (("keyword_lists", shipped.keyword_lists), ("thresholds", shipped.table))
        if context.instance.get_latest_materialization_event(dg.AssetKey(asset)) is None
    ]
    return dg.SensorResult(asset_events=events)
