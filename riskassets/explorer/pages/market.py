"""The market: every type by year, and what is rising."""

from riskassets.explorer.address import Address
from riskassets.explorer.pages import common
from riskassets.explorer.published import Reader, Row

RECENT_YEARS = 6


def prevalence(db: Reader, industry: str | None = None, risk_type: str | None = None) -> list[Row]:
    return db.rows(
        """select filing_year, risk_type, sum(filings_read)::int as filings_read, sum(disclosing)::int as disclosing,
               sum(disclosing) / sum(filings_read) as prevalence,
               sum(mean_share * filings_read) / sum(filings_read) as share, unfinished
        from risk_prevalence
        where ($industry is null or industry_group = $industry) and ($type is null or risk_type = $type)
        group by all order by risk_type, filing_year""",
        industry=industry,
        type=risk_type,
    )


def market(db: Reader, address: Address) -> common.Page:
    coverage, industries = common.coverage(db), common.industries(db)
    year, industry = common.chosen_year(address, coverage), address.choice("industry", industries)
    measure = common.chosen_measure(address)
    cells = prevalence(db, industry)
    view, within = (
        ("industry_risk_trends", "industry_group = $industry") if industry else ("risk_trends", "$industry is null")
    )
    trends = db.rows(
        f"""from {view} where filing_year = $year and {within} and share_change is not null
        order by {measure}_change desc, share_change desc, risk_type""",
        year=year,
        industry=industry,
    )
    recent = [y for y in coverage if y > max(coverage) - RECENT_YEARS]
    values = {
        "year": year,
        "coverage": coverage,
        "years": list(coverage) if address.text("span") == "all" or year not in recent else recent,
        "has_earlier": len(recent) < len(coverage) and year in recent,
        "industry": industry,
        "industries": industries,
        "measure": measure,
        "classes": common.grouped(common.risk_types(db).values(), "risk_class"),
        "cells": common.keyed(cells, "risk_type", "filing_year"),
        "read": {cell["filing_year"]: cell["filings_read"] for cell in cells},
        "compared": trends[0]["companies_compared"] if trends else 0,
        "risers": [row for row in trends if row[f"{measure}_change"] > 0][:10],
        "fallers": [row for row in reversed(trends) if row[f"{measure}_change"] < 0][:5],
    }
    return common.Page(values, {"prevalence": cells, "trends": trends, "coverage": list(coverage.values())})
