import os
import shutil
from datetime import UTC, date, datetime

import polars as pl
import pytest

from riskassets.errors import UserError
from riskassets.filings import CATALOGUE_SCHEMA, Library, copies, mark_counted
from riskassets.sections import extract_section
from riskassets_tests.filings.helpers import everything, run, stored_copies
from riskassets_tests.filings.made_up import cover_tags, primary, submission, write

ACCESSION = "0000000007-23-000001"
MANIFEST = "path,cik,company,ticker,form,filing_date\n"
TWO = {
    "a.htm": primary("a"),
    "b/b.htm": primary("b"),
    "manifest.csv": MANIFEST + "a.htm,7,Gearbox,GEAR,10-K,2022-03-01\nb\\b.htm,8,Bolt,BOLT,10-K,2023-03-01",
}


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "in", TWO)


@pytest.fixture
def filled(library, folder):
    library.add_folder(folder, None)
    assert run(library) == 2
    return library


def test_looking_creates_nothing(library, tmp_path):
    assert (library.sources(), library.years(), library.has_real_source()) == ([], [], False)
    assert library.catalogue(2020).schema == CATALOGUE_SCHEMA
    assert library.survey().years == [2021, 2022, 2023, 2024]
    assert not (tmp_path / "warehouse").exists()


def test_the_sample_is_read_until_the_first_real_source_removes_it(library, folder, tmp_path):
    assert run(library) == 20
    sample = everything(library)
    assert sample["source_path"].str.starts_with("sample/").all()
    statuses = sorted(extract_section(library.read(name)).status for name in sample["document"])
    assert statuses == ["by_reference", *["found"] * 18, "not_required"]
    library.add_folder(folder, None)
    assert (library.years(), stored_copies(tmp_path / "warehouse")) == ([], [])
    assert run(library) == 2


@pytest.mark.parametrize(
    ("files", "years", "message"),
    [
        ({}, None, "There is no folder"),
        ({"notes.docx": "x"}, None, "holds no filings"),
        ({"a.htm": primary()}, None, "a.htm: its company and filing year cannot be told"),
        (TWO | {"manifest.csv": "file,cik\na.htm,7"}, None, "no column named path"),
        (TWO, range(2010, 2011), "none was filed in those years"),
        (TWO, range(1999, 2001), "Filing years run from 2006"),
    ],
)
def test_a_mistaken_folder_is_refused_and_changes_nothing(library, tmp_path, files, years, message):
    run(library)
    with pytest.raises(UserError, match=message):
        library.add_folder(write(tmp_path / "in", files), years)
    assert (library.sources(), len(everything(library))) == ([], 20)


def test_a_second_run_does_nothing_and_another_warehouse_gets_the_same_rows(filled, folder, tmp_path):
    assert (filled.survey().years, filled.sync(2022).added) == ([], 0)
    other = Library(tmp_path / "other")
    other.add_folder(folder, None)
    progress = []
    other.sync(2023, lambda *step: progress.append(step))
    other.sync(2022)
    assert everything(other).equals(everything(filled))
    assert progress == [(1, 1)]


def test_years_limit_a_folder_and_add_up(library, folder):
    library.add_folder(folder, range(2022, 2023))
    assert (run(library), library.sync(2023).added) == (1, 0)
    library.add_folder(folder, range(2023, 2025))
    assert run(library) == 1
    assert list(map(str, library.sources())) == [f"{folder}  (folder; 2022-2024)"]


def test_corrected_details_replace_the_row_even_in_another_year(filled, folder):
    write(folder, {"manifest.csv": TWO["manifest.csv"].replace("7,Gearbox,GEAR,10-K,2022", "9,Cog,COG,10-K,2021")})
    assert filled.survey().years == [2021, 2022]
    assert run(filled) == 1
    assert everything(filled).select("cik", "company", "filing_year").rows() == [(9, "Cog", 2021), (8, "Bolt", 2023)]


def test_a_changed_file_replaces_its_row_and_copy_even_with_the_same_size_and_time(filled, folder, tmp_path):
    before = (folder / "a.htm").stat()
    write(folder, {"a.htm": primary("z")})
    os.utime(folder / "a.htm", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run(filled) == 1
    assert filled.read(filled.catalogue(2022)["document"].item()) == primary("z")
    assert stored_copies(tmp_path / "warehouse") == sorted(everything(filled)["document"])


def test_filings_outlive_their_files_and_the_warehouse_can_move(filled, folder, tmp_path):
    rows = everything(filled)
    (folder / "a.htm").unlink()
    assert run(filled) == 0
    shutil.rmtree(folder)
    moved = Library((tmp_path / "warehouse").rename(tmp_path / "moved"))
    assert moved.sync(2022).problems == [f"{folder}: the folder is gone; the filings that came from it stay"]
    assert everything(moved).equals(rows)
    assert moved.read(rows["document"][0]) == primary("a")


@pytest.mark.parametrize("transfer", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_folder_keeps_its_ids_and_shows_its_new_paths(filled, folder, tmp_path, transfer):
    ids = everything(filled)["filing_id"]
    transfer(folder, tmp_path / "elsewhere")
    filled.add_folder(tmp_path / "elsewhere", None)
    run(filled)
    assert everything(filled)["filing_id"].equals(ids)
    assert filled.catalogue(2022)["source_path"].item() == str(tmp_path / "elsewhere" / "a.htm")
    assert filled.remove_source(str(folder)) == 0


def test_a_moved_folder_with_a_corrected_cik_replaces_the_row(filled, folder, tmp_path):
    moved = write(folder.rename(tmp_path / "new"), {"manifest.csv": TWO["manifest.csv"].replace(",7,", ",70,")})
    filled.add_folder(moved, None)
    run(filled)
    assert everything(filled)["cik"].to_list() == [70, 8]


def test_a_folder_and_its_parent_give_each_file_once(filled, tmp_path):
    filled.add_folder(tmp_path, None)  # which also holds the warehouse
    assert (run(filled), filled.survey().problems, len(everything(filled))) == (0, [], 2)


def test_the_same_words_from_different_companies_and_years_are_different_filings(library, tmp_path):
    rows = [(f"{cik}-{year}.txt", cik, f"{year}-03-01") for cik in (7, 8) for year in (2022, 2023)]
    manifest = "path,cik,filing_date\n" + "\n".join(",".join(map(str, row)) for row in rows)
    library.add_folder(write(tmp_path / "in", {row[0]: "Not applicable." for row in rows} | {"manifest.csv": manifest}))
    assert run(library) == 4
    library.remove_company("7")
    assert [library.read(name) for name in everything(library)["document"]] == [b"Not applicable."] * 2


def test_files_that_cannot_be_placed_are_named_and_the_rest_go_on(library, folder):
    extra = "\nold.htm,7,,,10-K,2005-03-01\nodd.htm,seven,,,,2022-03-01\n../secret.txt,7,,,10-K,2022-03-01\nlost.htm"
    files = {
        "old.htm": primary(),
        "odd.htm": primary(),
        "bare.txt": "Risks.",
        "manifest.csv": TWO["manifest.csv"] + extra,
    }
    quarterly = primary(cover=cover_tags(7, form="10-Q"), signed="May 1, 2023")
    library.add_folder(write(folder, files | {"q.htm": quarterly, "../secret.txt": "x", ".hidden.txt": "x"}), None)
    assert sorted(problem.replace(f"{folder}{os.sep}", "") for problem in library.survey().problems) == [
        "bare.txt: its company and filing year cannot be told; give its cik and filing_date in manifest.csv",
        "lost.htm: there is no such file",
        "manifest.csv, line 6: the path '../secret.txt' names no file inside the folder",
        "odd.htm: cik 'seven' is not a number of up to ten digits (manifest.csv, line 5)",
        "old.htm: it was filed in 2005, and Item 1A began in 2006",
        "q.htm: it is a 10-Q, not a 10-K",
    ]
    assert run(library) == 2


def test_a_missing_or_oversized_file_is_a_row_with_a_problem_until_it_is_mended(library, folder, monkeypatch):
    monkeypatch.setattr(copies, "MAX_FILE_BYTES", 1_000_000)
    (folder / "a.htm").unlink()
    library.add_folder(write(folder, {"b/b.htm": b"x" * 1_000_001}), None)
    run(library)
    assert everything(library).select("document", "problem").rows() == [
        (None, "the manifest names a file that is not there"),
        (None, "the document is larger than the limit of 1 MB"),
    ]
    assert library.survey().years == []
    write(folder, TWO)
    run(library)
    assert everything(library)["problem"].to_list() == [None, None]


def test_a_folder_written_by_sec_edgar_downloader(library, tmp_path):
    document = primary(cover=cover_tags(7, tickers=["GEAR"]))
    whole = submission(ACCESSION, "2023-02-17", [(7, "GEARBOX INC", 3560)], document, exhibits=[("EX-21", b"x" * 999)])
    files = {
        f"sec-edgar-filings/GEAR/10-K/{ACCESSION}/full-submission.txt": whole,
        f"sec-edgar-filings/GEAR/10-K/{ACCESSION}/primary-document.html": document,
        f"sec-edgar-filings/0000000007/10-K/{ACCESSION}/full-submission.txt": whole,
        "sec-edgar-filings/0000000007/10-K/0000000007-22-000001/full-submission.txt": b"",
    }
    library.add_folder(write(tmp_path / "in", files), None)
    run(library)
    empty, row = everything(library).rows(named=True)
    assert (empty["cik"], empty["filing_year"], library.read(empty["document"])) == (7, 2022, b"")
    assert (row["company"], row["tickers"], row["sic"]) == ("GEARBOX INC", ["GEAR"], 3560)
    assert (row["filing_date"], row["accepted_at"]) == (date(2023, 2, 17), datetime(2023, 2, 17, 21, 15, tzinfo=UTC))
    assert document in library.read(row["document"])
    assert b"EX-21" not in library.read(row["document"])


def test_a_joint_filing_has_a_row_for_each_registrant_unless_the_manifest_picks(library, tmp_path):
    joint = submission(ACCESSION, "2023-02-17", [(7, "PARENT", 4911), (8, "CHILD", 4924)], primary())
    folder = write(tmp_path / "in", {"joint.txt": joint})
    library.add_folder(folder, None)
    run(library)
    both = [(7, "PARENT", "Electric Services"), (8, "CHILD", "Natural Gas Distribution")]
    assert everything(library).select("cik", "company", "industry").rows() == both
    library.remove_company("8")
    library.remove_source("removed:8")
    assert (run(library), len(everything(library))) == (1, 2)
    write(folder, {"manifest.csv": "path,cik\njoint.txt,8"})
    run(library)
    assert everything(library).select("cik", "company", "industry").rows() == both[1:]


@pytest.mark.parametrize("remove", ["remove_company", "remove_filing"])
def test_what_is_removed_stays_out_until_its_removal_is_removed(filled, folder, tmp_path, remove):
    rows = everything(filled)
    assert getattr(filled, remove)("gear" if remove == "remove_company" else rows["filing_id"][0]) == 1
    filled.add_folder(folder, None)
    assert (run(filled), filled.years()) == (0, [2023])
    assert stored_copies(tmp_path / "warehouse") == [rows["document"][1]]
    filled.remove_source(filled.sources()[-1].name)
    assert run(filled) == 1
    assert everything(filled).equals(rows)


def test_a_removed_companys_later_filings_stay_out_too(filled, folder):
    filled.remove_company("0000000007")
    write(folder, {"new.htm": primary(cover=cover_tags(7), signed="March 1, 2023")})
    assert (run(filled), filled.survey().years, everything(filled)["cik"].to_list()) == (0, [], [8])


def test_removing_a_source_takes_its_filings_and_leaves_the_users_files(filled, folder, tmp_path):
    assert filled.remove_source(str(folder)) == 2
    assert (filled.sources(), filled.years(), stored_copies(tmp_path / "warehouse")) == ([], [], [])
    assert (folder / "a.htm").exists()


@pytest.mark.parametrize("remove", ["remove_source", "remove_company", "remove_filing"])
def test_removing_what_is_not_there_is_a_mistake(filled, remove):
    with pytest.raises(UserError, match="'nope'"):
        getattr(filled, remove)("nope")


@pytest.mark.parametrize("kept", [0, 200])
def test_a_damaged_copy_is_noticed_and_imported_again(filled, tmp_path, kept):
    name = filled.catalogue(2022)["document"].item()
    copy = next((tmp_path / "warehouse").rglob(f"{name}.zst"))
    copy.write_bytes(copy.read_bytes()[:kept])
    with pytest.raises(UserError, match="missing or damaged"):
        filled.read(name)
    assert filled.discard_damaged([name]) == 1 and "damaged" in filled.catalogue(2022)["problem"].item()
    run(filled)
    assert filled.read(name) == primary("a")


def test_every_document_of_the_corpus_has_a_row_and_whole_filings_stand_before_sections(library, corpus):
    library.add_folder(corpus, range(2024, 2025))
    assert library.sync(2024).problems == []
    rows = mark_counted(library.catalogue(2024).with_columns(section_status=pl.lit("found"), words=1))
    assert len(rows) == 394
    assert set(rows.filter(~pl.col("counted"))["content"]) == {"item_1a"}
    abbott = rows.filter(cik=1800, counted=True).select("period_end", "fiscal_year", "industry")
    assert abbott.rows() == [(date(2023, 12, 31), 2023, "Pharmaceutical Preparations")]
