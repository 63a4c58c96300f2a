"""`riskassets calibrate`."""

from pathlib import Path

from riskassets.commands.run import bring_up_to_date, launch, say
from riskassets.errors import UserError
from riskassets.risks.calibration import shipped_calibration
from riskassets.risks.learning import MIN_PRECISION
from riskassets.risks.verdicts import read_verdicts
from riskassets.steps import calibrating
from riskassets.store.warehouse import Warehouse


def calibrate(warehouse: Warehouse, taxonomy: Path | None, verdicts: Path | None) -> None:
    # Both files are read before either is stored, so that a mistake changes nothing.
    types = calibrating.taxonomy(warehouse, taxonomy)["risk_type"].to_list()
    if verdicts:
        read_verdicts(verdicts, types)
    elif warehouse.calibration_input("verdicts") is None:
        raise UserError(
            "There are no verdicts to learn from; give a CSV of text, risk_type and verdict with --verdicts"
        )
    files = {"taxonomy": taxonomy, "verdicts": verdicts}
    launch(
        "calibrate", warehouse, None, **{name: {"file": str(path.resolve())} for name, path in files.items() if path}
    )
    _report(warehouse)
    if warehouse.releases():
        bring_up_to_date(warehouse)


def _report(warehouse: Warehouse) -> None:
    shipped = shipped_calibration()
    judged = set(calibrating.verdicts(warehouse, None)["risk_type"])
    for row in warehouse.calibration().table.iter_rows(named=True):
        name = row["risk_type"]
        if name in shipped.types and row["verified_by"] in shipped.table["verified_by"]:
            if name in judged:
                say(f"{name}: too few verdicts to learn from, so it keeps the shipped calibration")
        elif row["precision"] is None:
            say(f"{name}: too few verdicts to learn from and verify on, so its counts are null")
        else:
            figures = (
                f"precision {row['precision']:.2f}, recall {row['recall']:.2f} on {row['verdicts']} held-out verdicts"
            )
            say(f"{name}: {figures}" + ("" if row["usable"] else f"; below {MIN_PRECISION}, so its counts are null"))
