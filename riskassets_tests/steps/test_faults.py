"""After each fault the published file is whole, and the next run finishes. benchmarks/faults.py has the slow ones."""

import os
import resource
import shutil
import signal
from pathlib import Path

import pytest

from riskassets.errors import Damaged, UserError
from riskassets.steps import shards
from riskassets.steps.cluster import Cluster
from riskassets.steps.workers import run_all
from riskassets.store.publish import publish
from riskassets.store.snapshots import read_parquet
from riskassets.store.warehouse import Warehouse
from riskassets_tests.running import CYBER, RATES, TARIFFS, counts, query, riskassets, ten_k, write_folder

FIRST = {(1, 2023): ten_k(CYBER), (2, 2023): ten_k(RATES)}
MORE = {(3, 2023): ten_k(TARIFFS, CYBER)}
STATUSES = "select cik, section_status, status_detail from filings order by cik"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    riskassets("run", "--filings", write_folder(folder / "in", FIRST), "--warehouse", folder / "w")
    shutil.rmtree(folder / "in")
    return folder / "w"


@pytest.fixture
def small(made, tmp_path):
    """Two filings, whose source is gone."""
    return shutil.copytree(made, tmp_path / "w")


def text(warehouse):
    return [query(warehouse, f"from {table} order by all") for table in ("sentences", "risk_factors", "risk_mentions")]


def rot(path):
    """Flips a bit, and leaves the file's size and time."""
    before, content = path.stat(), bytearray(path.read_bytes())
    content[len(content) // 3] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_run_may_stop_at_any_rename_and_a_publish_may_be_undone(small, tmp_path, monkeypatch):
    old, rename, stops = (counts(small), text(small)), Path.replace, []

    def stopping(draft, target):
        stops.append(shutil.copytree(small, tmp_path / f"stop-{len(stops)}"))  # what kill -9 would leave
        return rename(draft, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", stopping)
        folder = write_folder(tmp_path / "more", MORE)
        assert riskassets("run", "--filings", folder, "--warehouse", small).status == 0
    new = counts(small), text(small)
    assert len(stops) > 15 and [counts(stop) for stop in stops] == [old[0]] * (len(stops) - 1) + [new[0]]
    # The last is published anew, so this also compares adding to the old file with building one from nothing.
    for stop in (stops[5], stops[-1]):
        assert riskassets("run", "--warehouse", stop).status == 0
        assert (counts(stop), text(stop)) == new and not list(stop.glob(".riskassets*"))

    assert "previous" in riskassets("rollback", "--warehouse", small).out
    assert "rolled back" in riskassets("run", "--warehouse", small).out and (counts(small), text(small)) == old
    assert "latest" in riskassets("rollback", "--warehouse", small).out
    assert "Published" in riskassets("run", "--warehouse", small).out and (counts(small), text(small)) == new


def test_damaged_files_are_made_again(small):
    before = counts(small), text(small)
    rot(mentions := next(small.glob("data/2023/risk_mentions/*")))
    with pytest.raises(Damaged):
        read_parquet(mentions)
    for pattern in ("analysis/2023/descriptions/*", "calibration/versions/*", "riskassets.duckdb"):
        (path := next(small.glob(pattern))).chmod(0o644)
        path.write_bytes(path.read_bytes()[:100])
    outcome = riskassets("run", "--warehouse", small)
    assert outcome.status == 0 and f"{mentions} was damaged" in outcome.err
    assert (counts(small), text(small)) == before


def test_a_lost_copy_and_a_document_that_kills_its_parser_are_filings_that_failed(small, tmp_path, monkeypatch):
    def deadly(filings, root):
        if any(filing["document"] and filing["filing_id"].startswith("4_") for filing in filings):
            os.kill(os.getpid(), signal.SIGKILL)
        return shards.sections(filings, root)

    monkeypatch.setattr(shards, "sections", deadly)  # in the workers, that name is still the real one
    document = Warehouse(small).library.catalogue(2023).filter(cik=2)["document"].item()
    next(small.rglob(f"{document}.zst")).write_bytes(b"damaged")
    shutil.rmtree(small / "data/2023/sections")
    folder = write_folder(tmp_path / "more", MORE | {(4, 2023): ten_k(RATES, CYBER)})
    assert riskassets("run", "--filings", folder, "--warehouse", small).status == 0
    [first, lost, beside, fatal] = query(small, STATUSES)
    assert [first[1], lost[1], beside[1], fatal[1]] == ["found", "failed", "found", "failed"]
    assert "stored copy was damaged" in lost[2] and "killed the parser" in fatal[2]


def test_a_publish_without_room_leaves_the_old_file(small):
    before, limits = query(small, "from publication"), resource.getrlimit(resource.RLIMIT_FSIZE)
    (small / "published.json").unlink()
    resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, limits[1]))
    try:
        with pytest.raises(UserError, match=r"was not published.*too large"):
            publish(Warehouse(small))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert query(small, "from publication") == before and not list(small.glob(".riskassets*"))


def test_a_cluster_gives_the_counts_of_a_local_run_and_its_workers_must_see_the_folder(small, tmp_path):
    distributed = pytest.importorskip("distributed")
    before = counts(small)
    for folder in ("data", "analysis"):
        shutil.rmtree(small / folder)
    (small / "riskassets.duckdb").unlink()
    settings = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster:
        address = cluster.scheduler_address
        assert riskassets("rebuild", "--scheduler", address, "--warehouse", small).status == 0
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) > 12
        with pytest.raises(UserError, match="A worker cannot see"):
            run_all([tuple], "nothing", Cluster(address, tmp_path / "elsewhere"))
    assert counts(small) == before
