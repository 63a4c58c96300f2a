import gzip
import json
import subprocess
import sys

import polars as pl

from riskassets_tests.running import riskassets


def test_the_dev_filings_score_well_through_the_whole_pipeline(corpus, shared, tmp_path):
    labels = shared / "labels/dev.jsonl.gz"
    with gzip.open(labels, "rt") as lines:
        paths = {json.loads(line)["path"] for line in lines}
    manifests = [
        pl.read_csv(corpus / name / "manifest.csv", infer_schema=False).with_columns(path=f"{name}/" + pl.col("path"))
        for name in ("filings", "sections")
    ]
    folder = tmp_path / "dev"
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes((corpus / path).read_bytes())
    pl.concat(manifests).filter(pl.col("path").is_in(paths)).write_csv(folder / "manifest.csv")
    assert riskassets("run", "--filings", folder, "--warehouse", tmp_path / "w").status == 0
    printed = subprocess.check_output(
        [sys.executable, shared / "score.py", tmp_path / "w/riskassets.duckdb", labels], text=True
    )
    scores = {name: float(value) for name, value in (pair.split("=") for pair in printed.split())}
    assert scores["found"] >= 0.99 and scores["caption_f1"] >= 0.95
    assert scores["micro_f1"] >= 0.87 and scores["macro_f1"] >= 0.84 and scores["primary_accuracy"] >= 0.88
