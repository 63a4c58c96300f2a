"""Telling someone that a run failed, or that the published file has stopped being refreshed."""

import os
from datetime import UTC, datetime, timedelta

import dagster as dg
import requests

from riskassets.defs.jobs import daily_job
from riskassets.errors import UserError

MAX_AGE = timedelta(hours=30)  # a day, and the time that a long run takes
_ON_WITH_AN_ADDRESS = (
    dg.DefaultSensorStatus.RUNNING if os.getenv("RISKASSETS_ALERT_URL") else dg.DefaultSensorStatus.STOPPED
)


def alert(text: str) -> None:
    """As Slack's and Mattermost's webhooks take it. The address is a secret, so no error names it."""
    if not (url := os.getenv("RISKASSETS_ALERT_URL")):
        raise UserError(f"RISKASSETS_ALERT_URL is not set, so this was not sent: {text}")
    # An error may quote a file's name, which must not become a link or call a channel.
    plain = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("`", "'")
    try:
        status = requests.post(url, json={"text": f"riskassets: ```{plain[:2000]}```"}, timeout=20).status_code
        fault = f"status {status}" if status >= 300 else None
    except requests.RequestException as error:
        fault = type(error).__name__
    if fault:
        raise UserError(f"RISKASSETS_ALERT_URL did not take this ({fault}): {text}")


@dg.run_failure_sensor(default_status=_ON_WITH_AN_ADDRESS, monitor_all_code_locations=True)
def alert_on_failure(context: dg.RunFailureSensorContext) -> None:
    """Posts each failed run, with its cause, to RISKASSETS_ALERT_URL."""
    errors = (event.step_failure_data.error for event in context.get_step_failure_events())
    causes = [(error.cause or error).message.strip() for error in errors if error]
    run = " of ".join(filter(None, (context.dagster_run.job_name, context.partition_key)))
    alert(f"{run} failed: {'; '.join(causes) or context.failure_event.message}")


@dg.sensor(default_status=_ON_WITH_AN_ADDRESS, minimum_interval_seconds=3600)
def alert_when_stale(context: dg.SensorEvaluationContext) -> dg.SkipReason:
    """The freshness check: posts to RISKASSETS_ALERT_URL, once a day, while no daily run has succeeded in 30 hours."""
    now = datetime.now(UTC).timestamp()
    due = float(context.cursor or now + MAX_AGE.total_seconds())
    succeeded = dg.RunsFilter(job_name=daily_job.name, statuses=[dg.DagsterRunStatus.SUCCESS])
    for run in context.instance.get_run_records(succeeded, limit=1):
        due = max(float(context.cursor or 0), (run.update_timestamp + MAX_AGE).timestamp())
    if is_stale := now >= due:
        alert(f"The warehouse is stale: no daily run has succeeded in {MAX_AGE / timedelta(hours=1):.0f} hours")
        due = now + timedelta(days=1).total_seconds()
    context.update_cursor(str(due))
    return dg.SkipReason("The alert is sent." if is_stale else "No alert is due.")
