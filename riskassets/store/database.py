"""Filling a DuckDB file with the tables and views of the years' last good data."""

import re
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import duckdb
import polars as pl

from riskassets.analysis import INDUSTRY_GROUPS_FILE
from riskassets.errors import UserError
from riskassets.risks.calibration import load_calibration, shipped_calibration
from riskassets.store import analyses, schema
from riskassets.store.emerging import EMERGING_RISKS_SQL
from riskassets.store.snapshots import RELEASE, Snapshot, checked_bytes
from riskassets.store.views import VIEWS, View
from riskassets.store.warehouse import FORMAT, Warehouse

MEMORY_LIMIT = "1GB"
ASSET_OF_TABLE = {
    "filings": "counted_filings",
    "sentences": "sentences",
    "risk_factors": "risk_factors",
    "risk_mentions": "risk_mentions",
    "company_risk_counts": RELEASE,
    "risk_changes": "risk_changes",
    "similar_filings": "similar_filings",
}
GROWING = (schema.SENTENCES, schema.RISK_FACTORS, schema.RISK_MENTIONS)  # new filings only add shards to these
_COMPANIES = """
    select cik, arg_max(company, age) as name, arg_max(tickers[1], age) as ticker,
           list_sort(list_distinct(flatten(list(tickers)))) as tickers,
           arg_max(sic, age) as sic, arg_max(industry, age) as industry
    from (select *, (filing_year, counted, filing_id) as age from counted_filings) group by cik order by cik
"""


def fill(path: Path, warehouse: Warehouse, name: str, held: set[str]) -> dict[str, int]:
    """Returns each table's rows. If `held` names any shards, `path` is a file whose GROWING tables hold just those."""
    config: dict = {
        "memory_limit": MEMORY_LIMIT,
        "temp_directory": str(warehouse.root / ".spill"),
        "storage_compatibility_version": "v1.0.0",  # BI drivers on DuckDB 1.x cannot open a newer file
    }
    releases, kept = warehouse.publishable(), GROWING if held else ()
    small_tables = _small_tables(warehouse, releases, name)
    with duckdb.connect(path, config=config) as db:
        for table, kind in db.sql("select table_name, table_type from information_schema.tables").fetchall():
            if table not in (one.name for one in kept):
                db.execute(f'drop {kind.removeprefix("BASE ")} "{table}"')
        db.execute("checkpoint")  # so that their space is used again
        db.execute("begin")
        for table in schema.TABLES:
            if table not in kept:
                _create(db, table)
            if table.name in small_tables:
                _insert(db, table, small_tables[table.name].to_arrow())
            elif table.name in ASSET_OF_TABLE:
                paths = _paths(warehouse, releases, ASSET_OF_TABLE[table.name])
                if paths := [path for path in paths if table not in kept or path.stem not in held]:
                    _insert(db, table, _shards(db, paths))
        if releases:
            _shards(db, _paths(warehouse, releases, "counted_filings")).create_view("counted_filings")
            _insert(db, schema.COMPANIES, db.sql(_COMPANIES).to_arrow_table())
            db.execute("drop view counted_filings")
        _insert_results(db, warehouse)
        db.execute(f"insert into emerging_risks by name {EMERGING_RISKS_SQL}")
        query = "select list(filing_year order by filing_year) from filings group by filing_id having count(*) > 1"
        if twice := db.sql(query).fetchall():
            raise UserError(f"A filing has moved between the years {twice[0][0]}; run both, as `riskassets run` does")
        for view in VIEWS:
            _create(db, view)
        db.execute("commit; checkpoint")  # closing would keep quiet about a full disk
        return {table.name: len(db.table(table.name)) for table in schema.TABLES}


def _insert(db: duckdb.DuckDBPyConnection, table: schema.Table, rows: Any) -> None:
    """By name, since a result may be older than its table's columns."""
    db.register("source", rows)
    columns = ", ".join(f'"{column}"' for column in table.names if column in db.table("source").columns)
    db.execute(f"insert into {table.name} by name select {columns} from source")
    db.unregister("source")


def _insert_results(db: duckdb.DuckDBPyConnection, warehouse: Warehouse) -> None:
    if not (index := warehouse.results.index()):
        return
    filings = warehouse.filings()
    for table in schema.TABLES:
        for name in sorted(name for name in index if table.name in index[name]):
            _insert(db, table, warehouse.results.rows(name, table.name, filings).to_arrow())


def _create(db: duckdb.DuckDBPyConnection, table: schema.Table) -> None:
    def quoted(text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    columns = ", ".join(f'"{column.name}" {column.type}' for column in table.columns)
    kind, definition = ("view", f"as {table.sql}") if isinstance(table, View) else ("table", f"({columns})")
    db.execute(f"create {kind} {table.name} {definition}")
    db.execute(f"comment on {kind} {table.name} is {quoted(table.description)}")
    for column in table.columns:
        db.execute(f'comment on column {table.name}."{column.name}" is {quoted(column.description)}')


def _analysis(warehouse: Warehouse, releases: dict[int, Snapshot], asset: str, number: int) -> Snapshot:
    if (snapshot := analyses.in_step(warehouse, releases, asset, number)) is None:
        raise UserError(f"Not published: {asset} of {number} is missing or out of date; materialize it first")
    return snapshot


def _paths(warehouse: Warehouse, releases: dict[int, Snapshot], asset: str) -> list[Path]:
    def of_year(number: int) -> list[Path]:
        if asset in analyses.CHECKS:
            return analyses.folder(warehouse, number).paths(_analysis(warehouse, releases, asset, number), asset)
        return warehouse.year(number).paths(releases[number], asset)

    return [path for number in releases for path in of_year(number)]


def _shards(db: duckdb.DuckDBPyConnection, paths: list[Path]) -> duckdb.DuckDBPyRelation:
    for path in paths:
        checked_bytes(path)
    # DuckDB takes every path for a pattern.
    return db.read_parquet([re.sub(r"[*?[]", r"[\g<0>]", str(path)) for path in paths], hive_partitioning=False)


def _small_tables(warehouse: Warehouse, releases: dict[int, Snapshot], name: str) -> dict[str, pl.DataFrame]:
    versions = _shared_versions(warehouse, releases)
    if versions["calibration"] == shipped_calibration().version:
        warehouse.calibrations.keep(shipped_calibration())
    checked_bytes(path := warehouse.calibration_path(versions["calibration"]))
    calibration = load_calibration(path)
    checks = [(number, False, release.checks) for number, release in releases.items()]
    checks += [(n, False, _analysis(warehouse, releases, a, n).checks) for n in releases for a in analyses.CHECKS]
    checks += [(year.number, True, year.held_back_by()) for year in warehouse.stored_years()]
    results = [asdict(c) | {"filing_year": n, "held_back": held} for n, held, group in checks for c in group]
    versions = {"riskassets": version("riskassets"), "format": str(FORMAT)} | versions
    return {
        "risk_types": calibration.table,
        "thresholds": calibration.table,
        "verdicts": warehouse.calibrations.verdicts(calibration),
        "keyword_lists": calibration.keyword_lists,
        "industry_groups": pl.read_csv(INDUSTRY_GROUPS_FILE.read_bytes()),
        "check_results": pl.DataFrame(results, schema.CHECK_RESULTS.names),
        "versions": pl.DataFrame({"component": list(versions), "version": list(versions.values())}),
        "publication": pl.DataFrame({"published_at": [datetime.now(UTC).replace(tzinfo=None)], "fingerprint": [name]}),
    }


def _shared_versions(warehouse: Warehouse, releases: dict[int, Snapshot]) -> dict[str, str]:
    """One time series never mixes extractors, models or calibrations."""
    if not releases:
        return warehouse.versions()
    first = next(iter(releases.values())).versions
    if any(release.versions != first for release in releases.values()):
        current = warehouse.versions().items()
        old = ", ".join(str(number) for number, release in releases.items() if not current <= release.versions.items())
        raise UserError(
            f"Not published: {old} came from another extractor, model or calibration; `riskassets rebuild` redoes them"
        )
    return first
