"""Filings from EDGAR. Imported only when it is used, as its libraries are slow to load."""

from riskassets.filings.edgar.planning import Edgar

__all__ = ["Edgar"]
