"""Templates, the filters that they format with, and CSV."""

import math
from bisect import bisect_left
from functools import cache
from zlib import crc32

from jinja2 import Environment, PackageLoader, StrictUndefined

from riskassets.explorer.address import link

HEAT_STEPS = {
    "prevalence": (0, 0.1, 0.25, 0.4, 0.55, 0.7, 0.85),
    "share": (0, 0.005, 0.01, 0.02, 0.035, 0.06, 0.1),
}
STATUSES = {
    "found": "Read",
    "not_required": "Gives no risk factors",
    "by_reference": "Refers to another document",
    "failed": "Could not be read",
}
CLASSES = "economy geopolitics hazard technology commercial operations legal financial ownership"
_ACRONYMS = {"it": "IT", "ip": "IP", "esg": "ESG", "ai": "AI"}
_LABELS = {  # the shipped names that do not read as words
    "terrorism_unrest": "Terrorism and unrest",
    "sanctions_export_controls": "Sanctions, export controls",
    "climate_physical": "Climate: physical",
    "climate_transition": "Climate: transition",
    "acquisitions_divestitures": "Acquisitions, divestitures",
    "misconduct_fraud": "Misconduct and fraud",
    "estimates_models": "Estimates and models",
    "listing_liquidity": "Listing and liquidity",
    "anti_corruption": "Anti-corruption",
    "anti_takeover": "Anti-takeover",
}


@cache
def label(name: str | None) -> str:
    name = name or "your types"
    words = _LABELS.get(name) or " ".join(_ACRONYMS.get(word, word) for word in name.split("_"))
    return words[0].upper() + words[1:]


def percent(fraction: float, digits: int = 0) -> str:
    """Only none shows as 0%, and only all as 100%."""
    step = 10.0**-digits
    if 0 < fraction * 100 < step:
        return f"<{step:.{digits}f}%"
    return f">{100 - step:.{digits}f}%" if 100 - step < fraction * 100 < 100 else f"{fraction:.{digits}%}"


def points(change: float, digits: int = 0) -> str:
    return f"{change * 100:+.{digits}f}".replace("-", "−") if round(change * 100, digits) else "0"


def signed(value: float) -> str:
    return f"{value:+z.2f}".replace("-", "−")


def heat(value: float, measure: str) -> str:
    return f"heat-{bisect_left(HEAT_STEPS[measure], value)}"


@cache
def colour(risk_class: str | None) -> str:
    """A class of the user's own borrows one of the shipped colours, the same on every page."""
    if not risk_class:
        return "class-other"
    shipped = CLASSES.split()
    return f"class-{risk_class if risk_class in shipped else shipped[crc32(risk_class.encode()) % len(shipped)]}"


def width(value: float, largest: float) -> float:
    return math.ceil(1000 * value / largest) / 10 if largest else 0


templates = Environment(
    loader=PackageLoader("riskassets.explorer"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters |= {f.__name__: f for f in (label, percent, points, signed, heat, colour, width)} | {
    "count": "{:,}".format
}
templates.globals |= {"HUES": CLASSES.split(), "link": link, "zip": zip, "STATUSES": STATUSES, "HEAT_STEPS": HEAT_STEPS}
