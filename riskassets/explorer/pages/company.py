"""A company: its risks over the years and against its peers, and what changed."""

from starlette.exceptions import HTTPException

from riskassets.explorer.address import Address
from riskassets.explorer.pages import common
from riskassets.explorer.published import Reader

TOP_TYPES = 16
PEER_GAPS = 8


def company(db: Reader, address: Address) -> common.Page:
    cik = address.number("cik")
    documents = db.rows(f"from {common.FILING} where cik = $cik order by filing_year, filing_date", cik=cik)
    if not documents:
        raise HTTPException(404, f"There is no company with CIK {cik}.")
    filings = common.keyed((document for document in documents if document["counted"]), "filing_year")
    year = int(address.choice("year", [str(year) for year in filings]) or max(filings))
    filing = filings[year]
    profile = db.rows(
        """select filing_year, filing_id, section_status, risk_type, sentences, share, passages, risk_factors, disclosed
        from (from filings where counted and cik = $cik)
        left join (select * exclude (cik, filing_year) from company_risk_counts where cik = $cik) using (filing_id)
        order by filing_year, risk_type""",
        cik=cik,
    )
    # This year's largest first, then those that only other years mention.
    mentioned = sorted((r for r in profile if r["share"]), key=lambda r: (r["filing_year"] != year, -r["share"]))
    ranked = list(dict.fromkeys(row["risk_type"] for row in mentioned))
    peers = db.rows(
        """from company_vs_peers where filing_id = $filing and difference is not null
        order by difference desc, risk_type""",
        filing=filing["filing_id"],
    )
    changes, similar = common.change_rows(db, filing), common.similar_to(db, filing["filing_id"])
    values = {
        "filing": filing,
        "filings": filings,
        "other_documents": [d for d in documents if d["filing_year"] == year and not d["counted"]],
        "types": common.risk_types(db),
        "shown_types": ranked if address.text("types") == "all" else ranked[:TOP_TYPES],
        "more_types": len(ranked) > TOP_TYPES,
        "cells": common.keyed(profile, "risk_type", "filing_year"),
        "factors": db.column("select count(*) from risk_factors where filing_id = $id", id=filing["filing_id"])[0],
        "above": [row for row in peers if row["difference"] > 0][:PEER_GAPS],
        "below": [row for row in reversed(peers) if row["difference"] < 0][: PEER_GAPS // 2],
        "changes": changes,
        "counts": common.change_counts(changes),
        "similar": similar,
    }
    return common.Page(values, {"profile": profile, "peers": peers, "changes": changes, "similar": similar})
