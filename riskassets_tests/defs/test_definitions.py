import ast
import re
import shutil
import subprocess
import sys
from collections import Counter
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from zoneinfo import ZoneInfo

import dagster as dg
import pytest

import riskassets
from riskassets.definitions import defs
from riskassets.defs.automation import daily_schedule, publish_when_idle, show_shipped_calibration
from riskassets.defs.resources import WarehouseFolder
from riskassets.errors import UserError
from riskassets.store.warehouse import Warehouse
from riskassets_tests.running import CYBER, RATES, query, ten_k, write_folder

PACKAGE = Path(riskassets.__file__).parent


def execute(job, warehouse, year=None, selection=None, **configs):
    config = {
        "resources": {"warehouse": {"config": {"path": str(warehouse)}}},
        "ops": {asset: {"config": settings} for asset, settings in configs.items()},
    }
    keys = selection and [dg.AssetKey(name) for name in selection]
    return defs.resolve_job_def(job).execute_in_process(config, partition_key=year, asset_selection=keys)


def test_every_asset_is_described_and_its_lineage_names_real_columns_above_it(tmp_path):
    dg.Definitions.validate_loadable(defs)
    specs = {spec.key: spec for spec in defs.resolve_all_asset_specs()}
    shown = {key: dict(spec.metadata) for key, spec in specs.items()}
    for result in (execute("calibrate", tmp_path), execute("daily", tmp_path, "2024")):
        for event in result.get_asset_materialization_events():
            shown[event.asset_key] |= {name: entry.value for name, entry in event.materialization.metadata.items()}
    on_demand = {key for key, spec in specs.items() if spec.group_name in ("discovery", "signals")}  # not run above
    for key, spec in specs.items():
        assert spec.description and spec.group_name != "default" and ("preview" in shown[key] or key in on_demand), key
        for source in (dep for deps in spec.metadata["dagster/column_lineage"].deps_by_column.values() for dep in deps):
            assert source.asset_key in {dep.asset_key for dep in spec.deps}, key
            if source.asset_key not in on_demand:
                columns = shown[source.asset_key]["dagster/column_schema"].columns
                assert source.column_name in {column.name for column in columns}, (key, source)


def test_a_run_from_the_ui_saves_its_folder_checks_its_year_and_never_publishes_the_sample(warehouse, tmp_path):
    folder = write_folder(tmp_path / "in", {(1, 2022): ten_k(CYBER), (1, 2023): ten_k(RATES)})
    checks = execute("daily", warehouse, "2023", filings={"folder": str(folder)}).get_asset_check_evaluations()
    assert all(check.passed for check in checks)
    assert Counter(check.partition for check in checks) == {"2023": 16, None: 4}
    assert query(warehouse, "select cik, filing_year from filings") == [(1, 2023)]
    execute("daily", warehouse, "2022")
    assert query(warehouse, "select filing_year from filings order by all") == [(2022,), (2023,)]


def test_an_asset_refuses_inputs_that_are_out_of_step(warehouse, tmp_path):
    folder = write_folder(tmp_path / "in", {(1, 2023): ten_k(RATES)})
    execute("backfill", warehouse, "2023", ["filings", "sections", "sentences"], filings={"folder": str(folder)})
    with pytest.raises(UserError, match="embeddings of 2023 is missing or out of date"):
        execute("backfill", warehouse, "2023", ["risk_mentions"])


@pytest.mark.parametrize(("month", "years"), [(6, ["2025"]), (1, ["2024", "2025"])])
def test_the_schedule_skips_until_a_source_is_saved(tmp_path, month, years):
    def tick():
        at = datetime(2025, month, 5, 6, tzinfo=ZoneInfo("America/New_York"))
        resources = {"warehouse": WarehouseFolder(path=str(tmp_path / "w"))}
        return daily_schedule(dg.build_schedule_context(scheduled_execution_time=at, resources=resources))

    assert "No source is saved" in tick().skip_message
    Warehouse(tmp_path / "w").library.add_folder(write_folder(tmp_path / "in", {(1, 2023): ten_k(RATES)}))
    assert [request.partition_key for request in tick()] == years


def test_the_sensor_publishes_once_the_runs_are_over(tmp_path):
    instance = dg.DagsterInstance.ephemeral()

    def tick():
        resources = {"warehouse": WarehouseFolder(path=str(tmp_path))}
        return publish_when_idle(dg.build_sensor_context(instance=instance, resources=resources))

    execute("backfill", tmp_path, "2023")
    assert not (tmp_path / "riskassets.duckdb").exists()
    waiting = instance.add_run(dg.DagsterRun(job_name="backfill", status=dg.DagsterRunStatus.STARTED))
    assert "still going" in tick().skip_message
    instance.report_run_failed(waiting)
    assert isinstance(tick(), dg.RunRequest)
    execute("publish", tmp_path)
    assert "nothing new" in tick().skip_message


def test_the_instance_runs_one_year_at_a_time_without_telemetry(tmp_path):
    shutil.copy(PACKAGE.parent / "dagster.yaml", tmp_path)
    with dg.DagsterInstance.from_config(str(tmp_path)) as instance:
        assert instance.get_concurrency_config().run_queue_config.max_concurrent_runs == 1
        assert not instance.telemetry_enabled


def test_imports_follow_the_page_of_architecture():
    folders = re.findall(r"^\| `(\w+)/`", (PACKAGE.parent / "docs/architecture.md").read_text(), re.M)
    assert set(folders) == {path.parent.name for path in PACKAGE.glob("*/__init__.py")}
    for path in PACKAGE.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
        roots, place = {module.split(".")[0] for module in modules}, path.relative_to(PACKAGE).parts[0]
        assert "dagster" not in roots or place in ("defs", "definitions.py"), path
        assert "torch" not in roots or place in ("training", "signals", "devices.py"), path
        below = folders[folders.index(place) + 1 :] if place in folders else []
        assert not any(module.startswith(f"riskassets.{folder}") for module in modules for folder in below), path


def test_the_definitions_load_without_the_slow_libraries():
    script = (
        "import sys, riskassets.definitions; assert not {'great_expectations', 'torch', 'openai'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_readme_draws_every_asset_and_only_real_edges():
    drawing = (PACKAGE.parent / "README.md").read_text().split("flowchart TB")[1].split("```")[0]
    edges = {edge for line in drawing.splitlines() for edge in pairwise(line.strip().split(" --> "))}
    specs = defs.resolve_all_asset_specs()
    assert edges <= {(dep.asset_key.to_user_string(), spec.key.to_user_string()) for spec in specs for dep in spec.deps}
    assert {name for edge in edges for name in edge} == {spec.key.to_user_string() for spec in specs}


def test_a_new_instance_is_told_of_the_shipped_calibration_once():
    instance = dg.DagsterInstance.ephemeral()
    events = show_shipped_calibration(dg.build_sensor_context(instance=instance)).asset_events
    assert [event.asset_key.to_user_string() for event in events] == ["keyword_lists", "thresholds"]
    for event in events:
        instance.report_runless_asset_event(event)
    assert not show_shipped_calibration(dg.build_sensor_context(instance=instance)).asset_events
