"""How long `riskassets calibrate` takes to add one type to a warehouse, with an LLM that answers at once.

usage: add_type.py WAREHOUSE [--keep DIR]

It works on a copy. The scripted LLM says yes to a sentence that names both China and tariffs, so the stated
precision and recall can be set beside those of the whole warehouse.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import duckdb
from measuring import RISKASSETS, measure

sys.path.append(str(Path(__file__).parents[1]))
from riskassets_tests.llm.server import Reply, material, says, serving

RULE = ("chin(a|ese)", "tariff|trade war|duties")
KEYWORDS = ("tariffs on chinese goods", "trade war with china", "section 301 duties", "retaliatory tariffs")
AGREEMENT = """
    select count(*), count(found), avg(fits::int) filter (found), avg(coalesce(found, false)::int) filter (fits)
    from (select *, regexp_matches(lower(text), ?) and regexp_matches(lower(text), ?) as fits from sentences)
    left join (select *, true as found from risk_mentions where risk_type = 'china_tariffs')
    using (filing_id, sentence_no) where role in ('caption', 'body')
"""
STATED = """
    select precision, precision_low, precision_high, recall, recall_low, recall_high
    from thresholds where risk_type = 'china_tariffs'
"""


def answer(request: dict) -> Reply:
    if (sentence := material(request).get("sentence")) is None:
        return says({"keywords": [{"phrase": phrase, "names": "risk", "importance": "high"} for phrase in KEYWORDS]})
    return says({"verdict": "yes" if all(re.search(part, sentence.lower()) for part in RULE) else "no"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("warehouse", type=Path)
    parser.add_argument("--keep", type=Path, help="where to leave the copy")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, serving(answer) as server:
        copy = shutil.copytree(options.warehouse, options.keep or Path(scratch, "warehouse"))
        (types := Path(scratch, "types.yaml")).write_text("china_tariffs: Tariffs on trade with China.")
        os.environ.update(RISKASSETS_LLM_MODEL="scripted", OPENAI_BASE_URL=server.url, OPENAI_API_KEY="")
        os.sync()
        seconds, _, memory = measure(RISKASSETS, "calibrate", "--taxonomy", types, "--warehouse", copy)
        with duckdb.connect(copy / "riskassets.duckdb", read_only=True) as db:
            [(sentences, mentions, precision, recall)] = db.sql(AGREEMENT, params=RULE).fetchall()
            [stated] = db.sql(STATED).fetchall()
    print(f"One type on {sentences:,} sentences: {seconds:.1f} s in {memory:.1f} GB, {len(server.requests)} calls")
    print("Stated: precision {} ({} to {}), recall {} ({} to {})".format(*stated))
    print(f"Of all {mentions:,} mentions: precision {precision or 0:.3f}, recall {recall or 0:.3f}")


if __name__ == "__main__":
    main()
