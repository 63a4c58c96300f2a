"""Shows whether known events appear in the trends, among companies read in both of two years.

usage: python benchmarks/trends.py WAREHOUSE
"""

import sys
from pathlib import Path

import duckdb

TRENDS = """
    select risk_type, filing_year, t.companies_compared as companies, round(t.prevalence_before, 2) as before,
           round(t.prevalence, 2) as prevalence, round(t.share_before, 4) as share_before, round(t.share, 4) as share,
           rank as riser, t.unfinished
    from risk_trends t left join risk_risers using (filing_year, risk_type)
    where risk_type in ('pandemic', 'inflation', 'war', 'artificial_intelligence') and filing_year >= 2020 order by all
"""
PANDEMICS = """
    select filing_year, sum(filings_read) as filings_read, round(sum(disclosing) / sum(filings_read), 2) as pandemic,
           round(sum(mean_share * filings_read) / sum(filings_read), 4) as share
    from risk_prevalence where risk_type = 'pandemic' group by all order by all
"""

if __name__ == "__main__":
    with duckdb.connect(Path(sys.argv[1]) / "riskassets.duckdb", read_only=True) as db:
        for query in (TRENDS, PANDEMICS):
            db.sql(query).show(max_width=160)
