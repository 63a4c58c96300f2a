import shutil
import subprocess
import sys

import pytest

from riskassets_tests.filings.mirror import Mirror
from riskassets_tests.running import COMMAND, CYBER, RATES, TARIFFS, counts, query, riskassets, ten_k, write_folder


def test_the_sample_runs_and_is_summarised(warehouse):
    outcome = riskassets("run", "--warehouse", warehouse)
    assert "Read 18 of 20 filings, of 5 companies, 2021-2024 (the made-up sample)." in outcome.out
    assert "not_required" in outcome.out and "by_reference" in outcome.out and "Top risks" in outcome.out
    assert query(warehouse, "select count(*), count(distinct filing_id) from company_risk_counts") == [(18 * 80, 18)]


def test_a_run_with_nothing_new_touches_nothing_and_loads_no_dagster(warehouse):
    def files():
        return {
            path: path.stat().st_mtime_ns for path in warehouse.rglob("*") if path.suffix in (".parquet", ".duckdb")
        }

    before = files()
    script = (
        "import sys; from riskassets.cli import cli; cli(standalone_mode=False); assert 'dagster' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, "run", "--warehouse", warehouse], check=True)
    assert files() == before


def test_a_real_folder_replaces_the_sample_and_an_unreadable_file_is_a_failed_row(warehouse, tmp_path):
    folder = write_folder(tmp_path / "in", {(1, 2023): ten_k(CYBER, RATES), (2, 2023): "%PDF-1.7 made up"})
    (folder / "nameless.htm").write_text(ten_k(RATES))
    outcome = riskassets("run", "--filings", folder, "--warehouse", warehouse)
    assert outcome.status == 0
    assert "2-2023.htm" in outcome.out and "PDF" in outcome.out and "nameless.htm" in outcome.err
    assert query(warehouse, "select cik, section_status from filings order by cik") == [(1, "found"), (2, "failed")]
    assert query(warehouse, "select distinct cik from company_risk_counts") == [(1,)]
    sql = "select sentences, share, passages, risk_factors, disclosed from company_risk_counts where risk_type = '{}'"
    assert query(warehouse, sql.format("cyberattack")) == [(2, 0.4, 1, 1, True)]
    assert query(warehouse, sql.format("pandemic")) == [(0, 0, 0, 0, False)]
    warnings = query(warehouse, "select check_name, severity from check_results where not passed")
    assert warnings == [("most_were_read", "warn")]


def test_two_runs_give_the_counts_of_one_and_keep_finished_shards(tmp_path):
    first, second = {(1, 2023): ten_k(CYBER), (2, 2023): ten_k(RATES)}, {(3, 2023): ten_k(TARIFFS, CYBER)}
    twice, once = tmp_path / "twice", tmp_path / "once"
    riskassets("run", "--filings", write_folder(tmp_path / "a", first), "--warehouse", twice)
    embedded = {path: path.stat().st_mtime_ns for path in twice.glob("data/2023/embeddings/*")}
    shutil.rmtree(tmp_path / "a")
    riskassets("run", "--filings", write_folder(tmp_path / "b", second), "--warehouse", twice)
    riskassets("run", "--filings", write_folder(tmp_path / "c", first | second), "--warehouse", once)
    assert counts(twice) == counts(once) and len(counts(once)) == 3 * 80
    assert embedded and all(path.stat().st_mtime_ns == when for path, when in embedded.items())


def test_a_corrected_date_moves_a_filing_to_its_year(tmp_path):
    folder, warehouse = write_folder(tmp_path / "in", {(1, 2023): ten_k(CYBER)}), tmp_path / "w"
    riskassets("run", "--filings", folder, "--warehouse", warehouse)
    (folder / "manifest.csv").write_text("path,cik,filing_date\n1-2023.htm,1,2021-03-01")
    assert riskassets("run", "--filings", folder, "--warehouse", warehouse).status == 0
    assert query(warehouse, "select filing_year from filings") == [(2021,)]
    assert query(warehouse, "select distinct filing_year from company_risk_counts") == [(2021,)]


def test_years_limits_what_is_read_and_a_year_may_have_nothing_readable(tmp_path):
    folder = write_folder(tmp_path / "in", {(1, 2021): ten_k(CYBER), (1, 2022): "", (1, 2023): ten_k(RATES)})
    outcome = riskassets("run", "--filings", folder, "--years", "2022", "--warehouse", tmp_path / "w")
    assert outcome.status == 0
    assert query(tmp_path / "w", "select filing_year, section_status, words from filings") == [(2022, "failed", None)]


def test_a_moved_warehouse_rebuilds_from_its_own_copies(tmp_path):
    folder = write_folder(tmp_path / "in", {(1, 2023): ten_k(CYBER)})
    riskassets("run", "--filings", folder, "--warehouse", tmp_path / "w")
    before = counts(tmp_path / "w")
    moved = (tmp_path / "w").rename(tmp_path / "year=1 [moved]*")
    for gone in (folder, moved / "data/2023/sections", moved / "data/2023/embeddings"):
        shutil.rmtree(gone)
    (moved / "riskassets.duckdb").unlink()
    assert riskassets("run", "--warehouse", moved).status == 0
    assert counts(moved) == before


def test_sources_are_listed_and_removed(tmp_path):
    folder = write_folder(tmp_path / "in", {(1, 2023): ten_k(CYBER), (2, 2023): ten_k(RATES)})
    option = ("--warehouse", tmp_path / "w")
    riskassets("run", "--filings", folder, *option)
    assert str(folder) in riskassets("sources", "list", *option).out
    assert riskassets("sources", "remove", "--company", "2", *option).status == 0
    assert query(tmp_path / "w", "select cik from companies") == [(1,)]
    assert riskassets("sources", "remove", folder, *option).status == 0
    assert query(tmp_path / "w", "select count(*) from sentences") == [(0,)]


@pytest.fixture
def mirror(monkeypatch):
    with Mirror() as served:
        monkeypatch.setenv("RISKASSETS_EDGAR_URL", served.url)
        monkeypatch.setenv("RISKASSETS_SEC_USER_AGENT", "Made-up Desk desk@example.com")
        for cik, name, tickers in ((11, "Gearbox Inc.", ["GBX-A", "GBX-B"]), (12, "Sprocket Co.", ["SPK"])):
            served.add_company(cik, name, tickers)
            served.add_filing(cik, "2023-03-01", document=ten_k(CYBER, RATES).encode())
        yield served


@pytest.mark.parametrize("source", [("--tickers", "gbx.b", "12"), ("--all-filers",)])
def test_filings_come_from_edgar(mirror, tmp_path, source):
    assert riskassets("run", *source, "--years", "2023", "--warehouse", tmp_path).status == 0
    companies = query(tmp_path, "select cik, tickers, sic, industry is not null from companies")
    assert companies == [(11, ["GBX-A", "GBX-B"], 3560, True), (12, ["SPK"], 3560, True)]
    assert query(tmp_path, "select count(accepted_at), count(*) filter (section_status = 'found') from filings") == [
        (2, 2)
    ]
    assert not any(b"desk@example.com" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--filings", "no-such-folder"], "no-such-folder"),
        (["--years", "2024-2021"], "2024-2021"),
        (["--years", "1990"], "2006"),
        (["--tickers", "AAPL"], "RISKASSETS_SEC_USER_AGENT"),
        (["AAPL"], "--tickers"),
        (["--no-such-option"], "--no-such-option"),
    ],
)
def test_a_mistake_is_one_line_and_changes_nothing(warehouse, arguments, cause):
    before = counts(warehouse)
    outcome = riskassets("run", *arguments, "--warehouse", warehouse)
    assert outcome.status != 0 and cause in outcome.err and outcome.err.count("\n") == 1
    assert "the made-up sample" in riskassets("run", "--warehouse", warehouse).out and counts(warehouse) == before


def test_a_newer_format_is_refused(warehouse):
    (warehouse / "format.json").write_text('{"format": 99}')
    assert "format 99" in riskassets("run", "--warehouse", warehouse).err


def test_help_loads_nothing_heavy():
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", COMMAND, "run", "--help"], capture_output=True, text=True
    )
    assert "--all-filers" in imports.stdout
    assert not any(name in imports.stderr for name in ("polars", "dagster", "numpy"))
