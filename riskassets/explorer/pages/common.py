"""What several pages need."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from starlette.exceptions import HTTPException

from riskassets.explorer.address import Address
from riskassets.explorer.published import Reader, Row

COMPANY = """(
    select cik, coalesce(name, 'CIK ' || cik) as name, ticker, tickers, sic, industry, industry_group
    from companies join company_industries using (cik)
)"""
FILING = f"""(
    from filings join {COMPANY} using (cik)
    left join (select filing_id, percentile, true as is_ranked from volatility_ranks) using (filing_id)
)"""
# Whether a COMPANY matches $q: by a part of its name, or by a whole ticker or CIK.
MATCHES = "(contains(lower(name), lower($q)) or list_contains(tickers, upper($q)) or cik::text = ltrim($q, '0'))"
BEST_MATCH_FIRST = "list_contains(tickers, upper($q)) desc, starts_with(lower(name), lower($q)) desc, lower(name)"


@dataclass(frozen=True)
class Page:
    values: dict[str, Any]
    tables: dict[str, list[Row] | Callable[[], list[Row]]] = field(default_factory=dict)  # what downloads as CSV


def site(db: Reader) -> Row | None:
    return db.row("select published_at, exists(from versions where component = 'sample') as sample from publication")


def keyed(rows: Iterable[Row], *key: str) -> dict[Any, Row]:
    return {tuple(row[name] for name in key) if len(key) > 1 else row[key[0]]: row for row in rows}


def grouped(rows: Iterable[Row], key: str) -> dict[Any, list[Row]]:
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[key], []).append(row)
    return groups


def risk_types(db: Reader) -> dict[str, Row]:
    """In the taxonomy's order."""
    return keyed(
        db.rows("select t.*, usable from risk_types t join thresholds using (risk_type) order by t.rowid"), "risk_type"
    )


def coverage(db: Reader) -> dict[int, Row]:
    return keyed(db.rows("from coverage_by_year order by filing_year"), "filing_year")


def chosen_year(address: Address, years: dict[int, Row]) -> int | None:
    """By default the latest finished year in which something was read."""
    if given := address.choice("year", [str(year) for year in years]):
        return int(given)
    return max(years, key=lambda y: (years[y]["filings_read"] > 0, not years[y]["unfinished"], y), default=None)


def chosen_measure(address: Address) -> str:
    return address.choice("measure", ("prevalence", "share")) or "prevalence"


def industries(db: Reader) -> list[str]:
    return db.column("select distinct industry_group from company_industries order by industry_group = 'Unknown', 1")


def one_filing(db: Reader, filing_id: str | None) -> Row:
    found = db.row(f"from {FILING} where filing_id = $filing", filing=filing_id)
    if found is None:
        raise HTTPException(404, f"There is no filing “{filing_id}”.")
    return found


def among(column: str, values: Iterable[str]) -> str:
    """A test that DuckDB applies while it scans, which it does not do for a join or a list parameter."""
    quoted = ", ".join("'" + value.replace("'", "''") + "'" for value in values)
    return f"{column} in ({quoted})" if quoted else "false"


def similar_to(db: Reader, filing_id: str) -> list[Row]:
    return db.rows(
        f"""select rank, cik, name, ticker, industry_group, filing_year, f.filing_id, similarity
        from similar_filings s join filings f on f.filing_id = s.similar_filing_id join {COMPANY} using (cik)
        where s.filing_id = $filing order by rank""",
        filing=filing_id,
    )


def top_words(db: Reader, filing_id: str) -> list[Row]:
    return db.rows("from volatility_words where filing_id = $filing order by rank", filing=filing_id)


def mentioning(db: Reader, risk_type: str, filing_ids: list[str], each: int | None = None) -> list[Row]:
    """The sentences that mention a type, in order; with `each`, only so many of each filing's likeliest."""
    wanted = among("filing_id", filing_ids)
    return db.rows(
        f"""select filing_id, sentence_no, probability, text
        from (select filing_id, sentence_no, probability from risk_mentions where risk_type = $type and {wanted}
              qualify $each is null
                   or row_number() over (partition by filing_id order by probability desc, sentence_no) <= $each)
        join {db.sentences_of(filing_ids)} using (filing_id, sentence_no)
        order by filing_id, sentence_no""",
        type=risk_type,
        each=each,
    )


def change_rows(db: Reader, filing: Row) -> list[Row]:
    """The filing's changes, each with its factor's caption and type: a removed one's are the previous filing's."""
    rows = db.rows(
        """select change, regrouped, factor_no, previous_factor_no, similarity, previous_filing_id from risk_changes
        where filing_id = $filing order by factor_no nulls last, previous_factor_no""",
        filing=filing["filing_id"],
    )
    if not rows:
        return []
    both = among("filing_id", [filing["filing_id"], rows[0]["previous_filing_id"]])
    factors = keyed(db.rows(f"from risk_factors where {both}"), "filing_id", "factor_no")
    for row in rows:
        removed = (row["previous_filing_id"], row["previous_factor_no"])
        factor = factors[removed if row["change"] == "removed" else (filing["filing_id"], row["factor_no"])]
        row |= {"caption": factor["caption"], "primary_type": factor["primary_type"]}
    return rows


def change_counts(rows: list[Row]) -> dict[str, int]:
    """Of risk factors: two that were merged count as the one that they became."""
    factors = {(row["change"], row["factor_no"] or -row["previous_factor_no"]) for row in rows}
    return {
        kind: sum(change == kind for change, _ in factors) for kind in ("added", "removed", "reworded", "unchanged")
    }
