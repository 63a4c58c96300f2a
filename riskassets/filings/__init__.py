"""Getting filings, from local folders and from EDGAR, into a warehouse folder."""

from riskassets.filings.counted import mark_counted
from riskassets.filings.cover import describe
from riskassets.filings.details import FIRST_YEAR, Details
from riskassets.filings.frame import CATALOGUE_SCHEMA
from riskassets.filings.library import Library, Survey, SyncResult
from riskassets.filings.sources import Source

__all__ = [
    "CATALOGUE_SCHEMA",
    "FIRST_YEAR",
    "Details",
    "Library",
    "Source",
    "Survey",
    "SyncResult",
    "describe",
    "mark_counted",
]
