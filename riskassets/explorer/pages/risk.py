"""The taxonomy, and one type of it."""

from starlette.exceptions import HTTPException

from riskassets.explorer.address import Address
from riskassets.explorer.pages import common
from riskassets.explorer.pages.market import prevalence
from riskassets.explorer.published import Reader

TOP_COMPANIES = 12
EXAMPLES = 6
CHANGE_COLUMNS = ("companies_compared", "prevalence_change", "share_change")


def risks(db: Reader, _address: Address) -> common.Page:
    types = db.rows("from risk_types t join thresholds using (risk_type) order by t.rowid")
    return common.Page({"classes": common.grouped(types, "risk_class")}, {"risk_types": types})


def risk(db: Reader, address: Address) -> common.Page:
    name = address.choice("type", common.risk_types(db)) or ""
    coverage = common.coverage(db)
    year = common.chosen_year(address, coverage)
    about = db.row("from risk_types join thresholds using (risk_type) where risk_type = $type", type=name)
    if about is None:
        raise HTTPException(404, "No risk type is named.")
    keywords = db.rows("from keyword_lists where risk_type = $type order by weight desc, keyword", type=name)
    changes = common.keyed(db.rows("from risk_trends where risk_type = $type", type=name), "filing_year")
    trend = [
        row | {key: changes.get(row["filing_year"], {}).get(key) for key in CHANGE_COLUMNS}
        for row in prevalence(db, risk_type=name)
    ]
    companies = db.rows(
        f"""select cik, name, ticker, industry_group, filing_year, filing_id, sentences, share
        from company_risk_counts join {common.COMPANY} using (cik)
        where risk_type = $type and filing_year = $year and sentences > 0 order by share desc, name""",
        type=name,
        year=year,
    )
    leaders = common.keyed(companies[:EXAMPLES], "filing_id")
    values = {
        "risk": about,
        "year": year,
        "measure": common.chosen_measure(address),
        "coverage": coverage,
        "keywords": [row["keyword"] for row in keywords if row["keyword"] != about["definition"]],
        "trend": common.keyed(trend, "filing_year"),
        "companies": companies[:TOP_COMPANIES],
        "examples": [leaders[row["filing_id"]] | row for row in common.mentioning(db, name, list(leaders), 1)],
    }
    return common.Page(values, {"trend": trend, "companies": companies, "keywords": keywords})
