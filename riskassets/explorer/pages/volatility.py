"""A year's filings ranked by volatility, and one filing's rank with what lies behind it."""

from datetime import date, timedelta

from riskassets.explorer.address import Address
from riskassets.explorer.pages import common, lists
from riskassets.explorer.price_chart import price_chart
from riskassets.explorer.published import Reader, Row

TOP_SENTENCES = 5
SPANS = {"year": (timedelta(365), "week"), "quarter": (timedelta(70), "day")}  # on each side of the filing date


def ranking(db: Reader, address: Address) -> common.Page:
    ranked = db.column(
        "select distinct filing_year from volatility_ranks join filings using (filing_id) where score is not null"
    )
    coverage = {year: row for year, row in common.coverage(db).items() if year in ranked}
    judged = db.column("select max(filing_year) from volatility_rankers")[0]
    year = int(address.choice("year", [str(year) for year in coverage]) or judged or max(coverage, default=0))
    industries = common.industries(db)
    industry = address.choice("industry", industries)
    rows = db.rows(
        f"""select cik, name, ticker, industry_group, filing_year, filing_date, r.*
        from volatility_ranks r join filings using (filing_id) join {common.COMPANY} using (cik)
        where filing_year = $year and ($industry is null or industry_group = $industry)
        order by score desc nulls last, lower(name)""",
        year=year,
        industry=industry,
    )
    rankers = db.rows("from volatility_rankers where filing_year = $year order by companies, spearman desc", year=year)
    values = {"coverage": coverage, "year": year, "industries": industries, "industry": industry}
    values |= {"rankers": common.grouped(rankers, "companies")} | lists.paged(rows, address, lists.COMPANIES_A_PAGE)
    return common.Page(values, {"ranks": rows, "rankers": rankers})


def volatility(db: Reader, address: Address) -> common.Page:
    filing = common.one_filing(db, address.text("filing"))
    key = {"filing": filing["filing_id"]}
    span = address.choice("span", SPANS) or "year"
    prices, chart = _prices(db, filing, span)
    words = common.top_words(db, filing["filing_id"])
    sentences = db.rows(
        f"""select sentence_no, weight, text
        from (from volatility_sentences where filing_id = $filing)
        join {db.sentences_of(key.values())} using (filing_id, sentence_no) order by weight desc, sentence_no""",
        **key,
    )
    neighbours = db.rows(
        f"""select rank, cik, name, ticker, industry_group, filing_year, f.filing_id, percentile, similarity
        from volatility_neighbours n join {common.FILING} f on f.filing_id = n.similar_filing_id
        where n.filing_id = $filing order by rank""",
        **key,
    )
    values = {
        "filing": filing,
        "rank": db.row("from volatility_ranks where filing_id = $filing", **key),
        "words": words,
        "sentences": sentences[:TOP_SENTENCES],
        "neighbours": neighbours,
        "span": span,
        "chart": chart,
    }
    return common.Page(values, {"words": words, "weights": sentences, "neighbours": neighbours, "prices": prices})


def _prices(db: Reader, filing: Row, span: str) -> tuple[list[Row], Row | None]:
    """The daily prices around a filing, and their chart."""
    (reach, unit), filed = SPANS[span], filing["filing_date"] or date(filing["filing_year"], 7, 1)
    around = "(select * exclude (cik) from prices where cik = $cik and date between $first and $last)"
    key = {"cik": filing["cik"], "first": filed - reach, "last": filed + reach}
    daily = db.rows(f"from {around} order by date", **key)
    grouped = db.rows(
        f"""select max(date) as date, arg_min(open, date) as open, max(high) as high, min(low) as low,
                   arg_max(adj_close, date) as adj_close
        from {around} group by date_trunc('{unit}', date) order by 1""",
        **key,
    )
    return daily, price_chart(grouped, key["first"], filed, key["last"])
