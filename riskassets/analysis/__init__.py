"""What changed between a company's filings, and which filings are alike."""

from pathlib import Path

INDUSTRY_GROUPS_FILE = Path(__file__).with_name("industry_groups.csv")
NEIGHBOURS = 10  # of each filing
ANALYSIS_VERSION = "3"  # raise it when a result would change, so that stored results are redone
