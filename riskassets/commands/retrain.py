"""`riskassets retrain`."""

import logging
from pathlib import Path

from riskassets.errors import UserError, needing_extra


def retrain(corpus: Path, labels: Path, output: Path, work: Path, teacher: str | None) -> None:
    if not labels.is_file():
        raise UserError(f"There is no file {labels}")
    if not any(corpus.glob("*/manifest.csv")):
        raise UserError(f"{corpus} holds no folder with a manifest.csv")
    with needing_extra("train"):
        from riskassets.training.recipe import Recipe
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("riskassets").setLevel(logging.INFO)
    Recipe(corpus, labels, work, teacher).run(output)
    print(f"The model and its calibration are in {output}")
