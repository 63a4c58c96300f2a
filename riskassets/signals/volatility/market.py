"""Volatility, as it turned out and as earlier prices foretell it. No method reads past the day that it is given."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl

from riskassets.signals.volatility.documents import Numbers

YEAR = 252  # trading days
LONGEST_YEAR = np.timedelta64(385, "D")  # 252 prices that take longer have too many days missing
LONGEST_PAUSE = np.timedelta64(7, "D")
HALF_LIVES = np.array([42, 504])  # in trading days; they count equally
MEMORY = 5 * YEAR
FEWEST_RETURNS = 63
MOOD_DAYS = 5
DRAWDOWN_WEIGHT = 0.3


class Window(NamedTuple):
    volatility: float | None
    last_day: date | None = None
    fault: str | None = None


class Market:
    def __init__(self, prices: pl.DataFrame) -> None:
        """`prices` has one adj_close for each series and date."""
        self._days = prices["date"].unique().sort().to_numpy()
        self._own = {
            str(series): (rows["date"].to_numpy(), np.diff(np.log(rows["adj_close"].to_numpy())))
            for (series,), rows in prices.sort("series", "date").group_by("series", maintain_order=True)
        }
        self._column = {series: column for column, series in enumerate(self._own)}
        self._returns = np.full((len(self._days), len(self._own)), np.nan, np.float32)
        for column, (days, returns) in enumerate(self._own.values()):
            is_daily = np.diff(days) < LONGEST_PAUSE
            self._returns[np.searchsorted(self._days, days[1:][is_daily]), column] = returns[is_daily]
        # In units of the median share's recent move, so that a crash, which moves them all, weighs as any other week.
        moves = np.abs(self._returns)
        typical = pl.Series(np.ma.median(np.ma.masked_invalid(moves), axis=1).filled(np.nan), nan_to_null=True)
        mood = typical.rolling_mean(MOOD_DAYS, min_samples=1).clip(1e-4).to_numpy()
        self._is_known, self._moves = np.isfinite(moves), np.nan_to_num(moves / mood[:, None]).astype(np.float32)

    def realized(self, series: str, filed: date) -> Window:
        """Over the 252 trading days after that day."""
        days, day = self._own[series][0], np.datetime64(filed)
        first = int(np.searchsorted(days, day, "right")) - 1  # the close that the first return starts from
        if first < 0:
            return Window(None, fault=f"its prices start on {days[0]}")
        if first + YEAR >= len(days):
            return Window(None, fault=f"its prices end on {days[-1]}, after {len(days) - 1 - first} of {YEAR} days")
        return self._window(series, first)

    def trailing(self, series: str, filed: date) -> float | None:
        """Over the 252 trading days before that day."""
        days, day = self._own[series][0], np.datetime64(filed)
        last = int(np.searchsorted(days, day)) - 1
        return (
            self._window(series, last - YEAR).volatility if last >= YEAR and day - days[last] <= LONGEST_PAUSE else None
        )

    def forecasts(self, series: Sequence[str], filed: date) -> Numbers:
        """From recent volatility and the fall from the year's high. NaN without enough prices, or fresh ones."""
        end, fresh = np.searchsorted(self._days, np.datetime64(filed) - np.array([0, 1]) * LONGEST_PAUSE)
        is_traded = self._is_known[fresh:end].any(0)
        if not is_traded.any():
            return np.full(len(series), np.nan)
        path = np.nan_to_num(self._returns[max(end - YEAR, 0) : end]).cumsum(0)
        forecasts = self._level(end, slice(None)) + DRAWDOWN_WEIGHT * (path.max(0) - path[-1])
        forecasts[~is_traded] = np.nan
        return forecasts[self._columns(series)] - _median(forecasts)

    def since(self, series: Sequence[str], filed: Sequence[date], before: date) -> Numbers:
        """Each one's volatility from its filing until that day, on the scale of `forecasts`: what rankers learn."""
        end = int(np.searchsorted(self._days, np.datetime64(before)))
        starts = np.searchsorted(self._days, np.array(filed, "datetime64[D]"), "right")
        return self._level(end, self._columns(series), starts) - _median(self._level(end, slice(None)))

    def _window(self, series: str, first: int) -> Window:
        days, returns = self._own[series]
        pauses = np.diff(days[first : first + YEAR + 1])
        if pauses.sum() > LONGEST_YEAR or pauses.max() > LONGEST_PAUSE:
            return Window(None, fault="its prices have gaps, or are not daily")
        return Window(float(returns[first : first + YEAR].std(ddof=1) * YEAR**0.5), days[first + YEAR].item())

    def _level(self, end: int, columns: list[int] | slice, starts: np.ndarray | int = 0) -> Numbers:
        """The log of the usual move: the mean and the root mean square, at each half-life."""
        start = max(end - MEMORY, 0)
        rows = np.arange(start, end)
        is_known = (self._is_known[start:end, columns] & (rows[:, None] >= starts)).astype(np.float32)
        moves = self._moves[start:end, columns] * is_known
        weights = (0.5 ** ((end - rows) / HALF_LIVES[:, None])).astype(np.float32)
        total = (weights @ is_known).clip(1e-20)
        estimates = np.vstack([weights @ moves / total, np.sqrt(weights @ moves**2 / total)])
        return np.where(is_known.sum(0) >= FEWEST_RETURNS, np.log(estimates.clip(0.01)).mean(0, float), np.nan)

    def _columns(self, series: Sequence[str]) -> list[int]:
        return [self._column[name] for name in series]


def _median(values: Numbers) -> float:
    return float(np.nanmedian(values)) if np.isfinite(values).any() else np.nan
