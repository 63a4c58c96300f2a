import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from riskassets.errors import UserError
from riskassets.store.database import ASSET_OF_TABLE
from riskassets.store.dictionary import data_dictionary
from riskassets.store.publish import publish
from riskassets.store.schema import TABLES
from riskassets.store.snapshots import RELEASE
from riskassets.store.views import VIEWS
from riskassets.store.warehouse import Warehouse
from riskassets_tests.running import CYBER, counts, query, riskassets, ten_k, write_folder

DOCS = Path(__file__).parents[2] / "docs"
QUERIES = re.findall(r"```sql\n(.*?)```", (DOCS / "queries.md").read_text(), re.DOTALL)
# As a pool does, it keeps one connection open while it opens others.
READER = """
import duckdb, sys
pooled = duckdb.connect(sys.argv[1], read_only=True)
for _ in sys.stdin:
    attached = duckdb.connect()
    attached.execute(f"attach '{sys.argv[1]}' as risks (read_only); use risks")
    connections = pooled, duckdb.connect(sys.argv[1], read_only=True), attached
    print(*(db.sql("select count(*) from filings").fetchall()[0][0] for db in connections), flush=True)
"""


def test_there_are_ten_queries():
    assert len(QUERIES) == 10


@pytest.mark.parametrize("sql", QUERIES, ids=range(len(QUERIES)))
def test_each_documented_query_gives_rows(sample_warehouse, sql):
    assert query(sample_warehouse, sql)


def test_the_data_dictionary_is_current():
    assert (DOCS / "data-dictionary.md").read_text() == data_dictionary() + "\n"


def test_every_table_and_column_has_a_comment_and_every_key_is_unique(sample_warehouse):
    for listing in ("duckdb_tables()", "duckdb_columns()"):
        comments = query(sample_warehouse, f"select comment from {listing} where database_name = 'w' and not internal")
        assert len(comments) >= len(TABLES) and all(comment for (comment,) in comments)
    for table in TABLES:
        sql = f"select count(*), count(distinct row({', '.join(table.key)})) from {table.name}"
        [(rows, keys)] = query(sample_warehouse, sql)
        assert rows == keys and (rows or table.name not in ASSET_OF_TABLE), table.name


def test_the_file_is_read_only_and_in_the_format_of_duckdb_1(sample_warehouse):
    assert (sample_warehouse / "riskassets.duckdb").stat().st_mode & 0o777 == 0o444
    [(tags,)] = query(sample_warehouse, "select tags from duckdb_databases() where database_name = 'w'")
    assert tags["storage_version"].startswith("v1.0.0")


@pytest.mark.skipif("DUCKDB_1_PYTHON" not in os.environ, reason="DUCKDB_1_PYTHON names a Python with DuckDB 1.x")
def test_a_duckdb_1_client_reads_every_table_and_view(sample_warehouse):
    script = "import duckdb, sys; db = duckdb.connect(sys.argv[1], read_only=True); print(duckdb.__version__)\n"
    for table in (*TABLES, *VIEWS):
        [(rows,)] = query(sample_warehouse, f"select count(*) from {table.name}")
        script += f"assert len(db.sql('from {table.name}').fetchall()) == {rows}\n"
    file = sample_warehouse / "riskassets.duckdb"
    assert subprocess.check_output([os.environ["DUCKDB_1_PYTHON"], "-c", script, file]).startswith(b"1.")


def test_publishing_leaves_a_pool_its_old_file_and_a_new_attachment_has_the_new_one(warehouse, tmp_path):
    command = [sys.executable, "-c", READER, warehouse / "riskassets.duckdb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as reader:

        def filings_seen():
            print(file=reader.stdin, flush=True)
            return [int(count) for count in reader.stdout.readline().split()]

        assert filings_seen() == [20, 20, 20]
        (warehouse / "riskassets.duckdb.wal").write_bytes(b"left by a client that wrote")
        folder = write_folder(tmp_path / "in", {(1, 2023): ten_k(CYBER)})
        assert riskassets("run", "--filings", folder, "--warehouse", warehouse).status == 0
        assert filings_seen() == [20, 20, 1]
    assert query(warehouse, "select count(*) from filings") == [(1,)]


def test_years_of_different_versions_are_never_published_together(warehouse):
    opened, before = Warehouse(warehouse), counts(warehouse)
    opened.year(2022).commit(RELEASE, opened.releases()[2022].stamped(calibration="another"))
    with pytest.raises(UserError, match="2022 came from another"):
        publish(opened)
    assert counts(warehouse) == before and not list(warehouse.glob(".riskassets*"))
    assert "2022 done" in riskassets("run", "--warehouse", warehouse).err
