"""A made-up warehouse with what the sample lacks: hostile text, a changing panel, and a type that is not counted."""

import html
from datetime import date

from riskassets_tests.running import CYBER, RATES, TARIFFS, riskassets, ten_k, write_folder

NOW = date.today().year
SCRIPT = "<script>alert(1)</script>"
FORMULA = '=HYPERLINK("x") could be typed by hackers in a cyberattack.'


def build(folder):
    """Companies 3 and 4 come in the second year with a risk of their own. Company 2 is not read in the third."""
    hostile = (f"Cyberattacks {html.escape(SCRIPT)} could expose data.", FORMULA)
    documents = {(cik, year): ten_k(CYBER) for cik in (1, 2) for year in (NOW - 2, NOW - 1)}
    documents |= {(3, NOW - 1): ten_k(TARIFFS), (4, NOW - 1): ten_k(TARIFFS)}
    documents |= {(1, NOW): ten_k(hostile, RATES), (2, NOW): "unreadable"}
    manifest = write_folder(folder / "in", documents) / "manifest.csv"
    manifest.write_text(manifest.read_text().replace("Made-up 1", f"@{SCRIPT}"))
    (types := folder / "types.csv").write_text(f"type,definition,class\nComets,A comet {SCRIPT} strikes,The sky\n")
    (verdicts := folder / "verdicts.csv").write_text("text,risk_type,verdict\nA comet may hit us.,comets,yes\n")
    calibrate = ("calibrate", "--no-llm", "--taxonomy", types, "--verdicts", verdicts)
    for command in (calibrate, ("run", "--filings", folder / "in")):
        outcome = riskassets(*command, "--warehouse", folder / "w")
        assert outcome.status == 0, outcome.err
    return folder / "w"
