"""Made-up prices."""

from datetime import date

import numpy as np
import polars as pl

DAYS = pl.date_range(date(2020, 1, 1), date(2025, 6, 30), eager=True)
DAYS = DAYS.filter(DAYS.dt.weekday() <= 5)


def prices(volatilities, seed=0):
    """A random walk for each ticker, with this yearly volatility."""
    random = np.random.default_rng(seed)
    walks = {name: random.normal(0, size / 252**0.5, len(DAYS)).cumsum() for name, size in volatilities.items()}
    return pl.concat(pl.DataFrame({"ticker": n, "date": DAYS, "adj_close": 50 * np.exp(w)}) for n, w in walks.items())
