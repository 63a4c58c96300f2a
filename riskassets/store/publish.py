"""Publishing: every year's last good data becomes one new DuckDB file, which then replaces the old."""

import json
import re
import shutil
from collections.abc import Callable, Iterable
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import duckdb
import polars as pl

from riskassets.analysis import ANALYSIS_VERSION, INDUSTRY_GROUPS_FILE
from riskassets.atomic import replacing, write_atomically
from riskassets.errors import UserError
from riskassets.risks.calibration import load_calibration
from riskassets.store import analyses, schema
from riskassets.store.snapshots import RELEASE, Snapshot, content_key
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
_COMPANIES = """
    select cik, arg_max(company, age) as name, arg_max(tickers[1], age) as ticker,
           list_sort(list_distinct(flatten(list(tickers)))) as tickers,
           arg_max(sic, age) as sic, arg_max(industry, age) as industry
    from (select *, (filing_year, counted, filing_id) as age from counted_filings) group by cik order by cik
"""


def fingerprint(warehouse: Warehouse) -> str:
    """Names what a publish would hold now."""
    data = {number: (release.shards, release.versions) for number, release in warehouse.publishable().items()}
    holds = {year.number: [check.detail for check in year.held_back_by()] for year in warehouse.stored_years()}
    layout = repr(schema.TABLES), repr(VIEWS), ANALYSIS_VERSION
    return content_key(
        data, {number: hold for number, hold in holds.items() if hold}, layout, warehouse.results.index()
    )


def is_published(warehouse: Warehouse) -> bool:
    receipt = warehouse.root / "published.json"
    return warehouse.database.exists() and receipt.exists() and receipt.read_bytes() == _receipt(warehouse)


def _receipt(warehouse: Warehouse, published: str | None = None) -> bytes:
    size = warehouse.database.stat().st_size
    return json.dumps({"fingerprint": published or fingerprint(warehouse), "bytes": size}).encode()


def publish(warehouse: Warehouse, catch_up: Callable[[Warehouse], None] | None = None) -> dict[str, int] | None:
    """Returns each table's rows, or None if nothing had changed. Readers of the old file are not disturbed.

    `catch_up` brings the analyses in step with the years, while no year can change.
    """
    with warehouse.publishing_lock():
        if is_published(warehouse):
            return None
        if catch_up:
            catch_up(warehouse)
        name, releases = fingerprint(warehouse), warehouse.publishable()
        shutil.rmtree(warehouse.root / ".spill", ignore_errors=True)
        for abandoned in warehouse.root.glob(f".{warehouse.database.name}.*"):
            abandoned.unlink()
        with replacing(warehouse.database) as draft:
            try:
                rows = _build(draft, warehouse, releases, name)
            except duckdb.Error as error:
                raise UserError(f"{warehouse.database} was not published: {str(error).splitlines()[0]}") from error
            # Read-only, so that nobody keeps work in a file that gets replaced. A log left by a client that
            # wrote to the old one all the same would make the new one unopenable.
            draft.chmod(0o444)
            Path(f"{warehouse.database}.wal").unlink(missing_ok=True)
        write_atomically(warehouse.root / "published.json", _receipt(warehouse, name))
        return rows


def _build(path: Path, warehouse: Warehouse, releases: dict[int, Snapshot], name: str) -> dict[str, int]:
    config: dict = {
        "memory_limit": MEMORY_LIMIT,
        "temp_directory": str(warehouse.root / ".spill"),
        "storage_compatibility_version": "v1.0.0",  # BI drivers on DuckDB 1.x cannot open a newer file
    }
    small_tables = _small_tables(warehouse, releases, name)
    with duckdb.connect(path, config=config) as db:
        db.execute("begin")
        for table in schema.TABLES:
            _create(db, table)
            columns = ", ".join(f'"{column}"' for column in table.names)
            if table.name in small_tables:
                db.register("source", small_tables[table.name].to_arrow())
            elif not releases or table.name not in (*ASSET_OF_TABLE, "companies"):
                continue
            elif table is schema.COMPANIES:
                _shards(db, warehouse, releases, "counted_filings").create_view("counted_filings", replace=True)
                db.register("source", db.sql(_COMPANIES).to_arrow_table())
                db.execute("drop view counted_filings")
            else:
                db.register("source", _shards(db, warehouse, releases, ASSET_OF_TABLE[table.name]))
            db.execute(f"insert into {table.name} select {columns} from source")
            db.unregister("source")
        _insert_results(db, warehouse)
        query = "select list(filing_year order by filing_year) from filings group by filing_id having count(*) > 1"
        if twice := db.sql(query).fetchall():
            raise UserError(f"A filing has moved between the years {twice[0][0]}; run both, as `riskassets run` does")
        for view in VIEWS:
            _create(db, view)
        db.execute("commit")
        return {table.name: len(db.table(table.name)) for table in schema.TABLES}


def _insert_results(db: duckdb.DuckDBPyConnection, warehouse: Warehouse) -> None:
    """By name, since a result may be older than its table's columns."""
    if not (index := warehouse.results.index()):
        return
    filings = warehouse.filings()
    for name, table in (
        (name, table) for name in sorted(index) for table in schema.TABLES if table.name in index[name]
    ):
        rows = warehouse.results.rows(name, table.name, filings)
        db.register("source", rows.select(column for column in table.names if column in rows).to_arrow())
        db.execute(f"insert into {table.name} by name from source")
        db.unregister("source")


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


def _shards(
    db: duckdb.DuckDBPyConnection, warehouse: Warehouse, releases: dict[int, Snapshot], asset: str
) -> duckdb.DuckDBPyRelation:
    def files(number: int) -> Iterable[Path]:
        if asset in analyses.CHECKS:
            return analyses.folder(warehouse, number).paths(_analysis(warehouse, releases, asset, number), asset)
        return warehouse.year(number).paths(releases[number], asset)

    paths = (path for number in releases for path in files(number))
    # DuckDB takes every path for a pattern.
    return db.read_parquet([re.sub(r"[*?[]", r"[\g<0>]", str(path)) for path in paths], hive_partitioning=False)


def _small_tables(warehouse: Warehouse, releases: dict[int, Snapshot], name: str) -> dict[str, pl.DataFrame]:
    versions = _shared_versions(warehouse, releases)
    calibration = load_calibration(warehouse.calibration_path(versions["calibration"]))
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
        warehouse.calibrations.keep(warehouse.calibration())
        return warehouse.versions()
    first = next(iter(releases.values())).versions
    if any(release.versions != first for release in releases.values()):
        current = warehouse.versions().items()
        old = ", ".join(str(number) for number, release in releases.items() if not current <= release.versions.items())
        raise UserError(
            f"Not published: {old} came from another extractor, model or calibration; `riskassets run` redoes them"
        )
    return first
