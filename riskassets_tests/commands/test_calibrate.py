"""Calibrating from a person's verdicts, which are made up, with no LLM."""

import csv
import json
import random
import subprocess
from itertools import product

import pytest

from riskassets.risks.classifier import Classifier
from riskassets.store.warehouse import Warehouse
from riskassets_tests.running import COMMAND, CYBER, RATES, TARIFFS, counts, query, riskassets, ten_k, write_folder

ENDINGS = ["could raise our costs.", "may hurt our margins.", "would harm our business.", "could reduce our sales."]
CHINA = [
    "Tariffs on goods from China",
    "A trade war with China",
    "Duties on Chinese imports",
    "China's retaliatory tariffs",
]
OTHERS = ["A cyberattack", "Higher rates", "The loss of key staff", "New competitors", "An earthquake", "Lawsuits"]


def verdicts_on(risk_type, verdict=lambda subject: subject in CHINA):
    return [
        (f"{opening}{subject} {ending}", risk_type, "Yes" if verdict(subject) else "no")
        for opening, subject, ending in product(["", "In addition, "], CHINA + OTHERS, ENDINGS)
    ]


@pytest.fixture
def calibrate(tmp_path):
    def run(types, verdicts):
        (tmp_path / "types.csv").write_text("\n".join(["type,definition", *types]))
        with (tmp_path / "mine.csv").open("w", newline="") as file:
            csv.writer(file, delimiter=";").writerows([("Text", "Risk Type", "Verdict"), *verdicts])
        files = ("--taxonomy", tmp_path / "types.csv", "--verdicts", tmp_path / "mine.csv")
        return riskassets("calibrate", *files, "--warehouse", tmp_path / "w")

    return run


def test_new_types_are_counted_from_stored_embeddings_or_are_null_and_change_no_other(calibrate, tmp_path):
    warehouse, coin = tmp_path / "w", random.Random(0)
    folder = write_folder(tmp_path / "in", {(1, 2023): ten_k(CYBER, TARIFFS), (2, 2023): ten_k(RATES)})
    riskassets("run", "--filings", folder, "--warehouse", warehouse)
    before, embedded = counts(warehouse), {p: p.stat().st_mtime_ns for p in warehouse.glob("data/*/embeddings/*")}

    types = ["China tariffs,Tariffs on trade with China", "luck,Bad luck", "fog,Fog at sea"]
    noise = verdicts_on("luck", lambda _: coin.random() < 0.3)
    outcome = calibrate(types, [*verdicts_on("china_tariffs"), *noise, ("Rates may rise.", "inflation", "no")])
    said = dict(line.split(": ", 1) for line in outcome.out.splitlines() if ": " in line)
    assert outcome.status == 0 and said["china_tariffs"].startswith("precision") and "null" not in said["china_tariffs"]
    assert said["luck"].endswith("counts are null") and said["fog"].endswith("counts are null")
    assert said["inflation"].endswith("keeps the shipped calibration")

    assert [row for row in counts(warehouse) if row[2] not in ("china_tariffs", "luck", "fog")] == before
    assert {p: p.stat().st_mtime_ns for p in warehouse.glob("data/*/embeddings/*")} == embedded
    found = "select cik, disclosed from company_risk_counts where risk_type = 'china_tariffs' order by cik"
    assert query(warehouse, found) == [(1, True), (2, False)]
    null = "select distinct sentences, share, disclosed from company_risk_counts where risk_type in ('luck', 'fog')"
    assert query(warehouse, null) == [(None, None, None)]
    verified = "select verified_by from thresholds where risk_type = 'china_tariffs'"
    assert query(warehouse, verified) == [("verdicts in mine.csv",)]
    answer = subprocess.check_output([COMMAND, "classify", "-", "--warehouse", warehouse], input=TARIFFS[1].encode())
    assert "china_tariffs" in json.loads(answer)["risk_types"] and json.loads(answer)["primary_type"] == "trade_policy"


def test_types_are_learned_and_removed_before_any_filing_is_read(calibrate, tmp_path):
    warehouse = Warehouse(tmp_path / "w")
    verdicts = [*verdicts_on("china_tariffs"), *verdicts_on("trade_policy")]
    assert calibrate(["china_tariffs,Tariffs on trade with China"], verdicts).status == 0
    calibration = warehouse.calibration()
    found = Classifier(calibration)([TARIFFS[1], CYBER[0]])
    assert ["china_tariffs" in answer["risk_types"] for answer in found] == [True, False]
    # A type is counted exactly as it was verified.
    judged = warehouse.calibrations.verdicts(calibration).filter(risk_type="china_tariffs", verdict=True)
    [answer] = Classifier(calibration)([judged["text"][0]])
    counted = answer["probabilities"][answer["risk_types"].index("china_tariffs")]
    assert counted == pytest.approx(judged["probability"][0], abs=0.002)
    shipped_type = calibration.table.filter(risk_type="trade_policy")
    assert shipped_type["verified_by"].item() == "verdicts in mine.csv"

    assert riskassets("calibrate", "--remove", "China tariffs", "--warehouse", warehouse.root).status == 0
    assert warehouse.calibration().table.equals(calibration.table.head(80))


@pytest.mark.parametrize(
    ("verdict", "cause"),
    [
        (("Fog.", "fgo", "yes"), "mine.csv, line 3: 'fgo' is not a risk type"),
        (("Fog.", "fog", "maybe"), "mine.csv, line 3: the verdict is 'maybe'"),
        (("Mist.", "fog", "0.0"), "mine.csv, line 3: an earlier line gives this text the opposite verdict"),
    ],
)
def test_a_mistake_in_the_verdicts_stores_nothing(calibrate, tmp_path, verdict, cause):
    outcome = calibrate(["fog,Fog at sea"], [("Mist.", "fog", "yes"), verdict])
    assert outcome.status == 1 and cause in outcome.err and not (tmp_path / "w").exists()
