"""The topics that `riskassets discover` found, and the emerging risks among them."""

from starlette.exceptions import HTTPException

from riskassets.discovery.topic_map import topic_map
from riskassets.explorer.address import Address, link
from riskassets.explorer.pages import common
from riskassets.explorer.published import Reader, Row

EMERGING, EXAMPLES, FIRST_COMPANIES, TYPES = 6, 10, 8, 5
NOTHING_RANKED = "no topic gained two companies among those that the method read in full in two years running"
_FACTORS = """(
    from factor_topics join risk_factors using (filing_id, factor_no) join filings using (filing_id)
    where method = $method and topic_no = $topic
)"""


def methods(db: Reader) -> list[str]:
    """The default is first."""
    return db.column("select distinct method from topics order by method <> 'bertopic', method <> 'lda', method")


def ranked_years(db: Reader, method: str) -> dict[int, Row]:
    ranked = db.column("select distinct filing_year from emerging_risks where method = $method", method=method)
    return {year: row for year, row in common.coverage(db).items() if year in ranked}


def default_year(years: dict[int, Row]) -> int:
    return max(years, key=lambda year: (not years[year]["unfinished"], year))


def emerging(db: Reader, method: str, year: int | None, top: int | None = None) -> list[Row]:
    sql = "from emerging_risks where method = $method and filing_year = $year order by rank"
    return db.rows(sql, method=method, year=year)[:top]


def one_topic(db: Reader, method: str | None, number: int | None) -> Row | None:
    return db.row("from topics where method = $method and topic_no = $topic", method=method, topic=number)


def examples(db: Reader, topic: Row, count: int) -> list[Row]:
    """The captions with the most of its words, one for each company."""
    return db.rows(
        rf"""select filing_id, factor_no, filing_year, cik, name, ticker, caption,
               len(list_intersect(string_split($words, ', '), regexp_extract_all(lower(caption), '\pL+'))) as hits
        from {_FACTORS} join {common.COMPANY} using (cik) where caption <> ''
        qualify row_number() over (partition by cik order by hits desc, filing_year desc, factor_no) = 1
        order by hits desc, length(caption), cik limit $count""",
        method=topic["method"],
        topic=topic["topic_no"],
        words=topic["words"],
        count=count,
    )


def topics(db: Reader, address: Address) -> common.Page:
    known = methods(db)
    method = address.choice("method", known) or next(iter(known), "")
    years = ranked_years(db, method)
    year = address.number("year") if address.choice("year", list(map(str, common.coverage(db)))) else None
    year = year if year in years else default_year(years) if years else None
    ranked = emerging(db, method, year)
    rows = db.rows("from topics where method = $method order by size desc, topic_no", method=method)
    marked = {row["topic_no"] for row in ranked[:EMERGING]}
    placed = [row | {"marked": row["topic_no"] in marked} for row in rows if row["map_x"] is not None]
    picture = topic_map(placed, lambda row: link("topic", method, row["topic_no"])) if placed else None
    values = {"methods": known, "method": method, "years": years, "year": year, "topics": rows, "picture": picture}
    lists = ("first_companies", "example_captions")
    flat = [row | {name: " | ".join(row[name]) for name in lists} for row in ranked]
    shown = {"emerging": ranked[:EMERGING], "nothing_ranked": NOTHING_RANKED, "types": common.risk_types(db)}
    return common.Page(values | shown, {"topics": rows, "emerging_risks": flat})


def topic(db: Reader, address: Address) -> common.Page:
    if not (found := one_topic(db, address.text("method"), address.number("number"))):
        raise HTTPException(404, "There is no such topic. Each run of `riskassets discover` numbers them anew.")

    def rows(sql: str) -> list[Row]:
        return db.rows(sql, method=found["method"], topic=found["topic_no"])

    trend = rows(
        """select filing_year, count(distinct cik) filter (topic_no = $topic) as companies,
               count(distinct cik) as companies_read, companies / companies_read as share
        from factor_topics join filings using (filing_id) where method = $method group by 1 order by 1"""
    )
    first = rows(
        f"""select cik, name, ticker, min(filing_year) as filing_year from {_FACTORS} join {common.COMPANY} using (cik)
        group by all order by min(filing_year), min(filing_date), cik limit {FIRST_COMPANIES}"""
    )
    filed = rows(
        f"""select primary_type, count(*) / sum(count(*)) over () as share from {_FACTORS}
        group by primary_type order by share desc, primary_type limit {TYPES}"""
    )
    factors = f"""select cik, name, filing_year, filing_id, factor_no, caption, primary_type
        from {_FACTORS} join {common.COMPANY} using (cik) order by filing_year, cik, factor_no"""
    values = {"topic": found, "trend": trend, "first": first, "filed": filed, "types": common.risk_types(db)}
    return common.Page(
        values | {"examples": examples(db, found, EXAMPLES)}, {"trend": trend, "risk_factors": lambda: rows(factors)}
    )
