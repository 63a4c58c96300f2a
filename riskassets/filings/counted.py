"""Which document stands for a company and year."""

import polars as pl

_STATUSES = ["found", "by_reference", "not_required", "failed"]
_COMPANY_YEAR = ["cik", "filing_year"]


def mark_counted(filings: pl.DataFrame) -> pl.DataFrame:
    """Add `counted` to catalogue rows that have `section_status` and `words`. docs/sources.md gives the rule."""
    status = pl.col("section_status").cast(pl.String).replace_strict(_STATUSES, range(len(_STATUSES)), default=9)
    unread = status > 0
    amendment = pl.col("form").str.ends_with("/A").fill_null(False)

    def latest(column: str) -> pl.Expr:
        # An unknown date ties with the latest, so that the next test decides.
        days = pl.col(column).cast(pl.Int64)
        return -days.fill_null(days.max().over(*_COMPANY_YEAR, unread, amendment))

    preferences = [
        unread,
        amendment,
        latest("period_end"),
        latest("filing_date"),
        status,
        pl.col("content").ne_missing("filing"),
        latest("accepted_at"),
        -pl.col("words").cast(pl.Int64).fill_null(0),
        pl.col("filing_id"),
    ]
    standing = filings.sort(preferences).unique(_COMPANY_YEAR, keep="first")["filing_id"]
    return filings.with_columns(counted=pl.col("filing_id").is_in(standing.implode()))
