"""The sensors of an unattended warehouse. benchmarks/production.py tries them under a real daemon."""

import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import dagster as dg
import pytest

from riskassets.definitions import defs
from riskassets.defs import alerts
from riskassets.defs.automation import daily_schedule, read_new_files
from riskassets.defs.resources import WarehouseFolder
from riskassets.errors import UserError
from riskassets.store.warehouse import Warehouse
from riskassets_tests.running import CYBER, RATES, riskassets, ten_k, write_folder


@pytest.fixture
def posted(monkeypatch):
    texts = []

    class Webhook(BaseHTTPRequestHandler):
        def do_POST(self):
            texts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
            self.send_response(500 if "refuse" in texts[-1] else 200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Webhook) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        monkeypatch.setenv("RISKASSETS_ALERT_URL", f"http://127.0.0.1:{server.server_port}/secret")
        yield texts
        server.shutdown()


@pytest.fixture(scope="module")
def instance():
    return dg.DagsterInstance.ephemeral()


def test_a_dropped_file_is_read_once_the_folder_is_still(tmp_path, instance):
    library, folder = Warehouse(tmp_path / "w").library, write_folder(tmp_path / "in", {(1, 2022): ten_k(RATES)})
    library.add_folder(folder)
    library.sync(2022)
    context = dg.build_sensor_context(instance, resources={"warehouse": WarehouseFolder(path=str(tmp_path / "w"))})
    write_folder(folder, {(2, 2023): ten_k(CYBER)})
    assert "still be arriving" in read_new_files(context).skip_message
    (folder / "1-2022.htm").unlink()
    assert "still be arriving" in read_new_files(context).skip_message
    [request] = read_new_files(context)
    assert request.partition_key == "2023"
    assert dg.validate_run_config(defs.resolve_job_def("backfill"), request.run_config)
    assert "No folder has changed" in read_new_files(context).skip_message


def test_the_schedule_redoes_a_year_that_lost_a_shard(warehouse, tmp_path, monkeypatch):
    monkeypatch.setattr(Warehouse, "publishable", Warehouse.releases)  # the sample's years stand in for real ones
    Warehouse(warehouse).library.add_folder(write_folder(tmp_path / "in", {(1, 2022): ten_k(RATES)}))
    next(warehouse.glob("data/2022/sentences/*")).unlink()
    resources = {"warehouse": WarehouseFolder(path=str(warehouse))}
    context = dg.build_schedule_context(scheduled_execution_time=datetime(2025, 6, 1, tzinfo=UTC), resources=resources)
    assert [request.partition_key for request in daily_schedule(context)] == ["2022", "2025"]


def test_a_failed_run_is_posted_with_its_cause_as_plain_text(posted, instance, tmp_path):
    config = {
        "resources": {"warehouse": {"config": {"path": str(tmp_path)}}},
        "ops": {"filings": {"config": {"folder": "<!channel>"}}},
    }
    run = defs.resolve_job_def("backfill").execute_in_process(config, instance, "2023", raise_on_error=False)
    context = dg.build_run_status_sensor_context(
        "", run.get_run_failure_event(), instance, run.dagster_run, partition_key="2023"
    )
    alerts.alert_on_failure(context.for_run_failure())
    assert "backfill of 2023 failed" in posted[0] and "There is no folder" in posted[0] and "<" not in posted[0]
    with pytest.raises(UserError, match="status 500") as refused:
        alerts.alert("refuse")
    assert "secret" not in str(refused.value)


def test_staleness_is_posted_once_a_day(posted, instance, monkeypatch):
    alerts.alert_when_stale(context := dg.build_sensor_context(instance))
    instance.add_run(dg.DagsterRun(job_name="daily", status=dg.DagsterRunStatus.SUCCESS))
    context.update_cursor("1")  # the first deadline has passed
    alerts.alert_when_stale(context)
    assert posted == []
    monkeypatch.setattr(alerts, "MAX_AGE", timedelta(0))
    context.update_cursor("1")
    for _ in range(2):
        alerts.alert_when_stale(context)
    assert len(posted) == 1 and "stale" in posted[0]


def test_the_instances_settings_are_printed():
    assert "telemetry:\n  enabled: false" in riskassets("dagster-config").out
