"""What the user's own models say: the tone of risk factors, and risk2vec's map and words."""

from starlette.exceptions import HTTPException

from riskassets.explorer.address import Address
from riskassets.explorer.pages import common
from riskassets.explorer.published import Reader, Row

LISTED = 15
MAX_POINTS = 5000


def _model(db: Reader, name: str) -> Row | None:
    return db.row("from trained_models where model = $name", name=name)


def tone(db: Reader, address: Address) -> common.Page:
    """The factors of one filing, or the extremes and averages of a year."""
    model, coverage, types = _model(db, "sentiment"), common.coverage(db), common.risk_types(db)
    filing = common.one_filing(db, given) if (given := address.text("filing")) else None
    year = filing["filing_year"] if filing else common.chosen_year(address, coverage)
    scope = {"year": year, "filing": given, "type": address.choice("type", types)}
    toned = f"""from factor_tones join risk_factors using (filing_id, factor_no) join filings using (filing_id)
        join {common.COMPANY} using (cik)
        where if($filing is null, filing_year = $year and counted, filing_id = $filing)"""
    of_type = f"{toned} and ($type is null or primary_type = $type)"
    factors = f"""select cik, name, ticker, filing_year, filing_id, factor_no, primary_type, text, label, tone,
        attention {of_type}"""
    extremes = {"Most negative": "tone", "Most positive": "tone desc"}
    totals = db.rows(f"select count(*) as factors, avg(tone) as tone {of_type}", **scope)[0]
    orders = {"Risk factors": "factor_no"} if filing or totals["tone"] is None else extremes
    # Companies copy each other's captions, so a year's lists have each text once.
    once = "qualify row_number() over (partition by text order by filing_id, factor_no) = 1"
    listing = f"{factors} order by {{}}" if filing else f"{factors} {once} order by {{}}, text limit {LISTED}"
    by_type = db.rows(
        f"""select primary_type as risk_type, count(*) as factors, avg(tone) as tone
        {toned} and primary_type is not null group by all order by tone, risk_type""",
        year=year,
        filing=given,
    )
    values = {
        "model": model,
        "filing": filing,
        "year": year,
        "coverage": coverage,
        "types": types,
        "risk_type": scope["type"],
        "totals": totals,
        "labels": db.rows(
            f"select label, count(*) as factors {of_type} and label is not null group by all order by 2 desc, 1",
            **scope,
        ),
        "lists": {title: db.rows(listing.format(order), **scope) for title, order in orders.items()},
        "by_type": by_type,
        "unread": db.column(
            """select count(*) from risk_factors join filings using (filing_id)
            anti join factor_tones using (filing_id, factor_no)
            where counted and filing_year = $year and ($filing is null or filing_id = $filing)""",
            year=year,
            filing=given,
        )[0],
    }
    tables: dict = {"tones": lambda: db.rows(f"{factors} order by cik, factor_no", **scope), "types": by_type}
    return common.Page(values, tables)


def risk2vec(db: Reader, address: Address) -> common.Page:
    points = db.rows(
        f"""select *, coalesce((x - min(x) over ()) / nullif(max(x) over () - min(x) over (), 0), 0.5) as across,
            coalesce((max(y) over () - y) / nullif(max(y) over () - min(y) over (), 0), 0.5) as down
        from risk2vec_documents order by hash(document_no) limit {MAX_POINTS}"""
    )
    number, word = address.number("document"), (address.text("word") or "").lower()
    chosen = db.row("from risk2vec_documents where document_no = $number", number=number)
    if number is not None and not chosen:
        raise HTTPException(404, f"There is no document {number}.")
    nearest = db.rows("from nearest_words where word = $word order by rank", word=word)
    values = {"model": _model(db, "risk2vec"), "points": points, "chosen": chosen, "word": word, "nearest": nearest}
    return common.Page(values, {"documents": lambda: db.rows("from risk2vec_documents order by 1"), "words": nearest})
