import os
import signal
import subprocess
import sys
import time
from datetime import UTC, date, datetime

import pytest

from riskassets.errors import UserError
from riskassets.filings import Library, sources
from riskassets.filings import library as library_module
from riskassets.filings.edgar import client, listings, pace, planning
from riskassets.filings.edgar.indexes import read_index
from riskassets_tests.filings import made_up
from riskassets_tests.filings.helpers import everything, run
from riskassets_tests.filings.mirror import FAULTS, IDENTITY, Mirror

GEAR, BOLT, NUT = 9900000101, 9900000102, 9900000103
YEAR = range(2023, 2024)
SYNC = """
import pathlib, signal, sys
from riskassets.filings import Library
signal.signal(signal.SIGINT, signal.default_int_handler)
Library(pathlib.Path(sys.argv[1])).sync(2023)
"""


@pytest.fixture
def mirror(monkeypatch, tmp_path):
    """A mirror, with this process's waits cut short. Processes that a test starts keep the real ones."""
    monkeypatch.setattr(client, "RETRY_SECONDS", (0.01, 0.01))
    monkeypatch.setattr(client, "MIRROR_PAUSE_SECONDS", 0.02)
    monkeypatch.setattr(pace, "_REST_SECONDS", 0.0)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with Mirror() as mirror:
        for name, value in (mirror.environment | {"TMPDIR": str(tmp_path), "NO_PROXY": "127.0.0.1"}).items():
            monkeypatch.setenv(name, value)
        mirror.add_company(GEAR, "Gearbox Inc.", ["GEAR-A", "GEAR-B"], sic="3560")
        mirror.add_company(BOLT, "Bolt Corp.", ["BOLT"], sic="3452")
        mirror.add_company(NUT, "Nut LLC", sic="3452")
        yield mirror


@pytest.fixture
def set_today(monkeypatch):
    def set_today(day):
        for module in (library_module, sources, listings, planning):
            monkeypatch.setattr(module, "today", lambda: date.fromisoformat(day))

    return set_today


def accessions(library):
    return sorted(everything(library)["accession"])


def test_a_filing_arrives_with_its_details_from_its_primary_document_alone(library, mirror, tmp_path):
    filing = mirror.add_filing(GEAR, "2023-02-17")
    mirror.add_filing(GEAR, "2023-05-01", form="10-Q")
    mirror.add_filing(GEAR, "2022-02-17")
    library.add_companies(["gear.b"], YEAR)
    assert run(library) == 1

    row = everything(library).row(0, named=True)
    assert library.read(row.pop("document")) == filing.document
    assert row.pop("filing_id").startswith(f"{GEAR}_{filing.accession}_")
    assert row == {
        "cik": GEAR,
        "company": "Gearbox Inc.",
        "tickers": ["GEAR-A", "GEAR-B"],
        "sic": 3560,
        "industry": "General Industrial Machinery & Equipment",
        "accession": filing.accession,
        "form": "10-K",
        "filing_date": date(2023, 2, 17),
        "filing_year": 2023,
        "period_end": date(2022, 12, 31),
        "fiscal_year": 2022,
        "accepted_at": datetime(2023, 2, 17, 21, 15, tzinfo=UTC),
        "source_path": f"https://www.sec.gov{filing.path}",
        "content": "filing",
        "problem": None,
    }
    assert mirror.served("/Archives/") == [filing.path]
    assert {request.identity for request in mirror.requests} == {IDENTITY}
    assert not any(b"example.com" in path.read_bytes() for path in (tmp_path / "warehouse").rglob("*.*"))


def test_nothing_is_downloaded_twice_however_it_is_asked_for(library, mirror):
    filing = mirror.add_filing(GEAR, "2023-02-17")
    assert len(library.add_companies(["GEAR-A", "gear/b", f"000{GEAR}"], YEAR)) == 1
    run(library)
    library.add_all_filers(YEAR)
    assert library.survey().years == []
    assert library.sync(2023).added == 0
    assert library.remove_source("GEAR-A") == 0  # all-filers still gives it
    assert run(library) == 0
    assert mirror.served("/data/") == [filing.path]


def test_unknown_companies_are_named_and_nothing_is_saved(library, mirror):
    with pytest.raises(UserError, match="no ticker NOPE, NADA;"):
        library.add_companies(["NOPE", "BOLT", "NADA"], None)
    with pytest.raises(UserError, match="no company 12345"):
        library.add_companies(["12345"], None)
    assert library.sources() == []


@pytest.mark.parametrize("identity", ["", "Just A Name", "a@example.com\nX-Other: header"])
def test_no_request_is_sent_without_an_identity(library, mirror, monkeypatch, identity):
    monkeypatch.setenv("RISKASSETS_SEC_USER_AGENT", identity)
    for add in (lambda: library.add_companies(["BOLT"], None), lambda: library.add_all_filers(None)):
        with pytest.raises(UserError, match="RISKASSETS_SEC_USER_AGENT"):
            add()
    assert (mirror.requests, library.sources()) == ([], [])


def test_a_company_without_10ks_is_reported(library, mirror):
    mirror.add_filing(BOLT, "2023-03-01", form="20-F")
    library.add_companies(["BOLT"], None)
    assert library.survey().problems == ["Bolt Corp.: EDGAR lists no 10-K of this company in those years"]


def test_only_the_older_pages_that_matter_are_read_and_only_once(library, mirror):
    mirror.page_size = 1
    filings = {year: mirror.add_filing(GEAR, f"{year}-03-01") for year in range(2018, 2024)}
    library.add_companies(["GEAR-A"], range(2019, 2021))
    run(library)
    run(library)
    assert accessions(library) == [filings[2019].accession, filings[2020].accession]
    assert [path[-8:] for path in mirror.served("-submissions-")] == ["003.json", "004.json"]


def test_amendments_and_transition_reports_arrive(library, mirror):
    for form in ("10-K", "10-K/A", "10-KT", "10-KSB", "NT 10-K"):
        mirror.add_filing(GEAR, "2023-03-01", form=form)
        mirror.add_filing(NUT, "2023-03-01", form=form)
    library.add_companies(["GEAR-A"], YEAR)
    library.add_all_filers(YEAR)
    run(library)
    assert sorted(everything(library)["form"]) == ["10-K", "10-K", "10-K/A", "10-K/A", "10-KT", "10-KT"]


def test_exhibit_13_is_fetched_when_item_1a_points_to_it(library, mirror):
    exhibits = (("EX-10.1", b"a contract"), ("EX-13", b"the annual report"), ("GRAPHIC", b"a picture"))
    filing = mirror.add_filing(
        GEAR, "2023-02-17", document=made_up.primary("", made_up.BY_REFERENCE), exhibits=exhibits
    )
    library.add_companies(["GEAR-A"], YEAR)
    run(library)
    document, url = everything(library).select("document", "source_path").row(0)
    assert [content in library.read(document) for _, content in exhibits] == [False, True, False]
    assert url.endswith(filing.submission_path)


def test_all_filers_gives_a_joint_filing_a_row_for_each_registrant_from_one_download(library, mirror):
    joint = mirror.add_filing(BOLT, "2023-03-01", jointly_with=[NUT])
    mirror.add_filing(GEAR, "2023-11-01")
    library.add_companies(["BOLT"], YEAR)
    run(library)
    library.add_all_filers(YEAR)
    assert run(library) == 2
    assert everything(library).select("cik", "company", "tickers", "sic").rows() == [
        (GEAR, "Gearbox Inc.", ["GEAR-A", "GEAR-B"], 3560),
        (BOLT, "Bolt Corp.", ["BOLT"], 3452),
        (NUT, "Nut LLC", None, 3452),
    ]
    assert len(mirror.served(joint.accession.replace("-", ""))) == 1


def test_a_filer_without_a_list_of_its_own_is_described_by_its_submission(library, mirror):
    mirror.add_filing(NUT, "2023-03-01")
    mirror.fail("/submissions/", "404", forever=True)
    library.add_all_filers(YEAR)
    run(library)
    assert everything(library).select("sic", "accepted_at").row(0) == (3452, datetime(2023, 3, 1, 21, 15, tzinfo=UTC))


def test_a_missing_index_is_never_taken_for_a_quarter_without_filings(library, mirror):
    mirror.add_filing(NUT, "2023-05-01")
    library.add_all_filers(YEAR)
    mirror.fail("full-index", "404", forever=True)
    with pytest.raises(UserError, match="no index for 2023 Q1, 2023 Q2"):
        library.sync(2023)
    mirror.heal()
    mirror.fail("QTR2", "404")
    assert library.sync(2023).problems == ["EDGAR has no index for 2023 Q2, so its filings are missing"]
    assert library.sync(2023).added == 1


def test_the_schedule_follows_saved_sources_and_catches_up_on_missed_days(library, mirror, set_today):
    set_today("2024-03-25")
    library.add_all_filers(range(2020, 2021))
    mirror.add_filing(GEAR, "2022-03-01")
    first = mirror.add_filing(GEAR, "2024-03-01")
    assert library.survey().years == []  # a plain run keeps to the years that were asked for
    assert library.sync(2022).added == 0
    assert library.sync(2024).added == 1

    set_today("2024-04-04")
    mirror.indexed_until = "2024-04-01"
    missed = [mirror.add_filing(BOLT, "2024-03-28"), mirror.add_filing(NUT, "2024-04-03")]
    assert library.sync(2024).added == 2
    assert accessions(library) == [first.accession, *(filing.accession for filing in missed)]
    assert mirror.served("daily-index") == ["/Archives/edgar/daily-index/2024/QTR2/master.20240403.idx"]


def test_sources_without_years(library, mirror, set_today):
    set_today("2024-03-25")
    library.add_companies(["BOLT"], None)
    library.add_all_filers(None)
    assert list(map(str, library.sources())) == [
        f"{BOLT}  (Bolt Corp., BOLT; 2006-2024, and new filings)",
        "all-filers  (every 10-K on EDGAR; 2023-2024, and new filings)",
    ]
    library.remove_source("all-filers")
    set_today("2025-03-25")
    mirror.add_filing(BOLT, "2025-03-01")
    assert library.survey().years == [2025]


@pytest.mark.parametrize("fault", sorted(set(FAULTS) - {"404", "no-such-key"}))
def test_every_filing_arrives_whole_and_once_through_a_fault(library, mirror, monkeypatch, fault):
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 0.3 if fault in ("stall", "drip") else 20)
    monkeypatch.setattr(client, "RETRY_SECONDS", (0.01,) * 5)
    filings = [mirror.add_filing(GEAR, "2023-02-17"), mirror.add_filing(NUT, "2023-03-01")]
    for path in ("company_tickers", f"CIK{NUT}", "QTR1", filings[0].path):
        mirror.fail(path, fault)
    library.add_companies(["GEAR-A"], YEAR)
    library.add_all_filers(YEAR)
    library.sync(2023)
    assert [library.read(name) for name in everything(library)["document"]] == [one.document for one in filings]
    assert sum(request.fault == fault for request in mirror.requests) == 4


@pytest.mark.parametrize("fault", ["500", "error-page", "truncate-quietly"])
def test_a_broken_filing_fails_the_run_but_not_the_others_and_the_next_run_resumes(library, mirror, fault):
    broken, sound = mirror.add_filing(GEAR, "2023-02-17"), mirror.add_filing(NUT, "2023-03-01")
    mirror.fail(f"/data/{GEAR}/", fault, forever=True)
    library.add_all_filers(YEAR)
    with pytest.raises(UserError, match=f"1 of 2 filings did not arrive.*{broken.accession}"):
        library.sync(2023)
    assert accessions(library) == [sound.accession]
    mirror.heal()
    assert library.sync(2023).added == 1
    assert mirror.served("/data/") == [sound.path, broken.path]


def test_a_filing_that_edgar_never_serves_can_be_left_out(library, mirror):
    broken = mirror.add_filing(GEAR, "2023-02-17")
    mirror.fail("/data/", "500", forever=True)
    library.add_companies(["GEAR-A"], YEAR)
    with pytest.raises(UserError):
        library.sync(2023)
    library.remove_filing(broken.accession)
    assert library.sync(2023).added == 0


def test_a_service_that_is_down_is_not_asked_for_every_filing(library, mirror):
    for _ in range(40):
        mirror.add_filing(GEAR, "2023-02-17")
    library.add_companies(["GEAR-A"], YEAR)
    mirror.fail("/data/", "500", forever=True)
    with pytest.raises(UserError, match=r"40 of 40 filings did not arrive.*HTTP 500"):
        library.sync(2023)
    assert len({request.path for request in mirror.requests}) < 20


@pytest.mark.parametrize("path", ["/submissions/", "/data/"])
def test_a_throttled_run_fails_loudly(library, mirror, path):
    mirror.add_filing(GEAR, "2023-02-17")
    library.add_companies(["GEAR-A"], YEAR)
    mirror.fail(path, "403", forever=True)
    with pytest.raises(UserError, match=r"keeps refusing requests \(HTTP 403\)"):
        library.sync(2023)
    mirror.heal()
    assert library.sync(2023).added == 1


def test_a_pause_lasts_as_long_as_the_server_asks(library, mirror):
    mirror.retry_after = 1
    mirror.fail("company_tickers", "429")
    library.add_companies(["BOLT"], YEAR)
    refused, following, *_ = mirror.requests
    assert following.at - refused.at >= 1


def test_ctrl_c_ends_a_long_pause(library, mirror, tmp_path):
    mirror.add_filing(GEAR, "2023-02-17")
    library.add_companies(["GEAR-A"], YEAR)
    mirror.retry_after = 600
    mirror.fail("/data/", "429")
    process = subprocess.Popen([sys.executable, "-c", SYNC, tmp_path / "warehouse"], stderr=subprocess.PIPE, text=True)
    try:
        assert "EDGAR has asked for a pause" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.communicate(timeout=30)[1]
    finally:
        process.kill()


def test_a_document_that_is_gone_is_a_row_with_a_problem(library, mirror):
    mirror.add_filing(GEAR, "2023-02-17")
    mirror.fail("/data/", "404", forever=True)
    library.add_companies(["GEAR-A"], YEAR)
    run(library)
    assert everything(library).select("document", "problem").rows() == [
        (None, "EDGAR lists this filing but does not have its document")
    ]
    mirror.heal()
    assert run(library) == 0
    library.add_companies(["GEAR-A"], YEAR)
    assert run(library) == 1
    assert everything(library)["problem"].to_list() == [None]


def test_a_removed_company_is_not_downloaded_again_until_it_is_asked_for(library, mirror):
    mirror.add_filing(BOLT, "2023-02-17")
    library.add_all_filers(YEAR)
    run(library)
    assert library.remove_company("bolt") == 1
    assert (run(library), library.sync(2023).added, accessions(library)) == (0, 0, [])
    library.add_companies(["BOLT"], YEAR)
    assert run(library) == 1


def test_a_download_and_the_same_file_in_a_folder_share_a_row(library, mirror, tmp_path):
    filing = mirror.add_filing(GEAR, "2023-02-17")
    mirror.files[filing.path] = filing.document.replace(b"</body>", b'<script src="/x1y2"></script></body>')
    manifest = f"path,cik\n{filing.accession}.htm,{GEAR}"
    files = {f"{filing.accession}.htm": filing.document, "manifest.csv": manifest}
    library.add_companies(["GEAR-A"], YEAR)
    library.add_folder(made_up.write(tmp_path / "in", files), None)
    run(library)
    assert everything(library).select("company", "filing_date").rows() == [("Gearbox Inc.", date(2023, 2, 17))]


def test_processes_share_the_rate_limit_and_a_killed_one_resumes(mirror, tmp_path):
    warehouses = [tmp_path / "one", tmp_path / "two"]
    for cik, warehouse in zip((GEAR, BOLT), warehouses, strict=True):
        for _ in range(16):
            mirror.add_filing(cik, "2023-02-17")
        Library(warehouse).add_companies([str(cik)], YEAR)
    mirror.fail("report.htm", "truncate", None, "hang-up", None, "500")
    time.sleep(1)
    mirror.requests.clear()

    def start(warehouse):
        return subprocess.Popen([sys.executable, "-c", SYNC, warehouse], env=os.environ)

    victim, *others = start(warehouses[0]), start(warehouses[1]), start(warehouses[1])
    while len(mirror.served(f"/data/{GEAR}/")) < 5 and victim.poll() is None:
        time.sleep(0.01)
    victim.kill()
    victim.wait()
    assert [process.wait(60) for process in [*others, start(warehouses[0])]] == [0, 0, 0]

    assert 5 < mirror.busiest_second() <= 10
    assert len(mirror.served(f"/data/{BOLT}/")) == 16
    for cik, library in zip((GEAR, BOLT), map(Library, warehouses), strict=True):
        expected = [filing.document for filing in mirror.filings if filing.ciks == [cik]]
        assert [library.read(name) for name in everything(library)["document"]] == expected


def test_recorded_lists_of_filings(library, mirror, shared):
    mirror.add_recorded(shared / "data" / "edgar_api")
    saved = library.add_companies(["AAPL", "aig", "WFC"], range(2006, 2023))
    assert [source.name for source in saved] == ["320193", "5272", "72971"]
    assert library.survey().years == list(range(2006, 2023))
    library.sync(2020)
    rows = everything(library).sort("cik")
    # Wells Fargo's and Apple's pages give New York's time, and AIG's give UTC; all three write Z.
    assert rows.select("filing_date", "accepted_at", "industry").rows() == [
        (date(2020, 2, 21), datetime(2020, 2, 21, 21, 26, 31, tzinfo=UTC), "Fire, Marine & Casualty Insurance"),
        (date(2020, 2, 27), datetime(2020, 2, 27, 2, 51, 8, tzinfo=UTC), "National Commercial Banks"),
        (date(2020, 10, 30), datetime(2020, 10, 29, 22, 6, 25, tzinfo=UTC), "Electronic Computers"),
    ]
    assert (
        rows["source_path"][2] == "https://www.sec.gov/Archives/edgar/data/320193/000032019320000096/aapl-20200926.htm"
    )
    assert len(rows["tickers"][1]) == 8


def test_recorded_indexes(shared):
    with (shared / "data/edgar_api/index/master_20200103_excerpt.idx").open("rb") as daily:
        filings, reaches = read_index(daily)
    assert [(one.cik, one.filing_date) for one in filings] == [(cik, reaches) for cik in (1556179, 1626696, 315374)]
    assert reaches == date(2020, 1, 3)
    with (shared / "data/edgar_api/index/master_2026_QTR4_excerpt.idx").open("rb") as quarterly:
        assert read_index(quarterly) == ([], date(2026, 10, 29))
