"""What a person needs to judge a calibration: each type's curve, and sentences on both sides of its threshold."""

import base64
import io
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from riskassets.risks.calibration import MIN_PRECISION, Calibration
from riskassets.risks.keywords import keyword_scores, list_embeddings
from riskassets.risks.model import Reading
from riskassets.risks.pool import Pool

EACH_SIDE = 5
SEARCHED_SENTENCES = 20_000
NEAR_SCHEMA = {
    "risk_type": pl.String,
    "mention": pl.Boolean,
    "probability": pl.Float64,
    "verdict": pl.Boolean,
    "text": pl.String,
    "caption": pl.String,
}
_INK, _GRID, _LINE, _LIMIT = "#333333", "#e3e3e3", "#1f5fa8", "#b3401f"


def outcome(row: dict[str, Any]) -> str:
    """A row of a calibration, in words."""
    if row["precision"] is None:
        held_out = f"{row['verdicts']:,} held out, {row['yes_verdicts']:,} of them yes"
        return f"too few verdicts to learn from and verify on ({held_out})" + (
            "" if row["usable"] else ", so its counts are null"
        )
    figures = ", ".join(
        f"{name} {row[name]:.2f} ({row[f'{name}_low']:.2f} to {row[f'{name}_high']:.2f})"
        for name in ("precision", "recall")
    )
    verdict = "" if row["usable"] else f"; precision is below {MIN_PRECISION}, so its counts are null"
    return f"{figures} on {row['verdicts']:,} held-out verdicts{verdict}"


def near_thresholds(calibration: Calibration, verdicts: pl.DataFrame, pool: Pool) -> pl.DataFrame:
    """For each type, the sentences nearest its threshold: those with verdicts if it has any, or else the corpus's."""
    pool = pool.take(np.arange(0, len(pool), len(pool) // SEARCHED_SENTENCES + 1))
    scores = keyword_scores(pool.embeddings, list_embeddings(calibration.keyword_lists, calibration.model))
    reading = Reading(pool.features, pool.mention, pool.mention)
    probabilities, parts = calibration.probabilities(pool.sentences["text"], reading, scores), []
    for column, (name, threshold, key) in enumerate(calibration.table["risk_type", "threshold", "learned_from"].rows()):
        if key:
            sentences = verdicts.filter(risk_type=name).drop_nulls("probability")
        else:
            sentences = pool.sentences.with_columns(probability=probabilities[:, column], verdict=None)
        sentences = sentences.with_columns(risk_type=pl.lit(name), mention=pl.col("probability") >= threshold)
        above = sentences.filter("mention").bottom_k(EACH_SIDE, by=["probability", "text"])
        below = sentences.filter(mention=False).top_k(EACH_SIDE, by=["probability", "text"])
        near = pl.concat([above, below]).sort("probability", "text", descending=True)
        parts.append(near.select(*NEAR_SCHEMA).cast(pl.Schema(NEAR_SCHEMA)))
    return pl.concat(parts)


def curve_image(row: dict[str, Any]) -> str | None:
    """A PNG as a data URL, which is the one kind of picture that both the report and Dagster's UI show."""
    from PIL import Image, ImageDraw, ImageFont

    if not row["curve"]:
        return None
    image, font = Image.new("RGB", (720, 560), "white"), ImageFont.load_default(22)
    draw = ImageDraw.Draw(image)

    def at(recall: float, precision: float) -> tuple[float, float]:
        return 70 + 620 * recall, 490 - 440 * precision

    for tick in np.arange(6) / 5:
        draw.line([at(tick, 0), at(tick, 1)], _GRID, 2)
        draw.line([at(0, tick), at(1, tick)], _GRID, 2)
        draw.text(at(tick, -0.02), f"{tick:.1f}", _INK, font, "mt")
        draw.text(at(-0.02, tick), f"{tick:.1f}", _INK, font, "rm")
    draw.text(at(0.5, -0.09), "Recall", _INK, font, "mt")
    draw.text(at(-0.08, 1.07), "Precision", _INK, font, "lm")
    draw.line([at(0, MIN_PRECISION), at(1, MIN_PRECISION)], _LIMIT, 2)
    draw.line([at(point["recall"], point["precision"]) for point in row["curve"]], _LINE, 5, "curve")
    if row["precision"] is not None:
        recall, precision = row["recall"], row["precision"]
        draw.line([at(recall, row["precision_low"]), at(recall, row["precision_high"])], _INK, 3)
        draw.line([at(row["recall_low"], precision), at(row["recall_high"], precision)], _INK, 3)
        draw.circle(at(recall, precision), 9, _INK)
    image.reduce(2).save(file := io.BytesIO(), "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def describe_types(calibration: Calibration, near: pl.DataFrame) -> list[dict[str, Any]]:
    """The calibration's rows, the user's own first, each with its `outcome`, `image` and `sentences`."""
    rows = calibration.table.drop("head", "word_weights", "probe").sort(
        pl.col("learned_from").is_null(), maintain_order=True
    )
    return [
        row | {"outcome": outcome(row), "image": curve_image(row), "sentences": near.filter(risk_type=row["risk_type"])}
        for row in rows.to_dicts()
    ]


def report_page(version: str, types: list[dict[str, Any]]) -> str:
    from jinja2 import Template

    template = Template(Path(__file__).with_name("report.html").read_text(), autoescape=True)
    return template.render(version=version, types=types, min_precision=MIN_PRECISION)
