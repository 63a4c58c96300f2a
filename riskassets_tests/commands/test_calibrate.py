import csv
import json
import random
import subprocess
from itertools import product

import pytest

from riskassets_tests.running import COMMAND, CYBER, RATES, TARIFFS, counts, query, riskassets, ten_k, write_folder

ENDINGS = ["could raise our costs.", "may hurt our margins.", "would harm our business.", "could reduce our sales."]
YES = [
    "Tariffs on goods from China",
    "A trade war with China",
    "Duties on Chinese imports",
    "China's retaliatory tariffs",
]
NO = ["A cyberattack", "Higher interest rates", "The loss of key staff", "New competitors", "An earthquake", "Lawsuits"]


def write_verdicts(path, risk_type, verdict=lambda subject: subject in YES):
    with path.open("w", newline="") as file:
        table = csv.writer(file, delimiter=";")
        table.writerow(["Text", "Risk Type", "Verdict"])
        for opening, subject, ending in product(["", "In addition, "], YES + NO, ENDINGS):
            table.writerow([f"{opening}{subject} {ending}", risk_type, "Yes" if verdict(subject) else "no"])
    return path


@pytest.fixture
def calibrate(tmp_path):
    folder = write_folder(tmp_path / "in", {(1, 2023): ten_k(CYBER, TARIFFS), (2, 2023): ten_k(RATES)})
    riskassets("run", "--filings", folder, "--warehouse", tmp_path / "w")
    (tmp_path / "types.csv").write_text("type,definition\nChina tariffs,Tariffs on trade with China\n")

    def run(verdicts):
        files = ("--taxonomy", tmp_path / "types.csv", "--verdicts", verdicts)
        return riskassets("calibrate", *files, "--warehouse", tmp_path / "w")

    return run


def test_a_new_type_is_counted_from_stored_embeddings_and_changes_no_other(calibrate, tmp_path):
    warehouse = tmp_path / "w"
    before, embedded = counts(warehouse), {p: p.stat().st_mtime_ns for p in warehouse.glob("data/*/embeddings/*")}
    outcome = calibrate(write_verdicts(tmp_path / "mine.csv", "china_tariffs"))
    assert outcome.status == 0 and "china_tariffs: precision 1.00" in outcome.out
    assert [row for row in counts(warehouse) if row[2] != "china_tariffs"] == before
    found = "select cik, disclosed from company_risk_counts where risk_type = 'china_tariffs' order by cik"
    assert query(warehouse, found) == [(1, True), (2, False)]
    verified = "select verified_by from thresholds where risk_type = 'china_tariffs'"
    assert query(warehouse, verified) == [("verdicts in mine.csv",)]
    assert {p: p.stat().st_mtime_ns for p in warehouse.glob("data/*/embeddings/*")} == embedded
    answer = subprocess.check_output([COMMAND, "classify", "-", "--warehouse", warehouse], input=TARIFFS[1].encode())
    assert "china_tariffs" in json.loads(answer)["risk_types"] and json.loads(answer)["primary_type"] == "trade_policy"


def test_a_type_that_cannot_be_learned_has_null_counts(calibrate, tmp_path):
    coin = random.Random(0)
    outcome = calibrate(write_verdicts(tmp_path / "noise.csv", "china_tariffs", lambda _: coin.random() < 0.3))
    assert "its counts are null" in outcome.out
    sql = "select distinct sentences, share, disclosed from company_risk_counts where risk_type = 'china_tariffs'"
    assert query(tmp_path / "w", sql) == [(None, None, None)]


def test_a_mistake_in_the_verdicts_stores_nothing(calibrate, tmp_path):
    outcome = calibrate(write_verdicts(tmp_path / "typo.csv", "chna_tariffs"))
    assert outcome.status == 1 and "typo.csv, line 2: 'chna_tariffs' is not a risk type" in outcome.err
    assert not (tmp_path / "w/calibration/taxonomy.parquet").exists()


def test_a_few_verdicts_leave_a_shipped_type_alone(calibrate, tmp_path):
    (tmp_path / "few.csv").write_text("text,risk_type,verdict\nRates may rise.,inflation,no\n")
    outcome = calibrate(tmp_path / "few.csv")
    assert "inflation: too few verdicts to learn from, so it keeps" in outcome.out
    assert "china_tariffs: too few verdicts" in outcome.out
