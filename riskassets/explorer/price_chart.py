"""The geometry of a price chart. Places are percentages, from the left and from the top."""

from collections.abc import Sequence
from datetime import date

from riskassets.explorer.published import Row

MARGIN = 0.06


def price_chart(prices: Sequence[Row], first: date, filed: date, last: date) -> Row | None:
    """A row is a day or a week. It has candles if most rows have open, high and low; the rest show their close."""
    if not prices:
        return None
    has_candles = 2 * sum(None not in row.values() for row in prices) > len(prices)
    shown = ("open", "high", "low", "adj_close") if has_candles else ("adj_close",) * 4
    rows = [(row["date"], *(row[name] or row["adj_close"] for name in shown)) for row in prices]
    lowest, highest = min(min(row[1:]) for row in rows), max(max(row[1:]) for row in rows)
    spread = highest - lowest or highest

    def x(day: date) -> float:
        return round(100 * (day - first) / (last - first), 2)

    def y(price: float) -> float:
        return round(100 * (MARGIN + (1 - 2 * MARGIN) * (highest - price) / spread), 2)

    return {
        "has_candles": has_candles,
        "points": [{"x": x(day), "date": day, "prices": values, "ys": [*map(y, values)]} for day, *values in rows],
        "levels": {y(price): price for price in (lowest + (highest - lowest) * step / 3 for step in range(4))},
        "days": (first, filed, last),
        "filed": x(filed),
    }
