"""Ranking filings by the volatility of their shares in the year after, from their text and from earlier prices."""
