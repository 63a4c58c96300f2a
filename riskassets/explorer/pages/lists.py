"""The pages that numbers and searches lead to: sentences, and companies."""

import re

from starlette.exceptions import HTTPException

from riskassets.explorer.address import Address
from riskassets.explorer.pages import common
from riskassets.explorer.published import Reader, Row
from riskassets.explorer.rendering import STATUSES
from riskassets.store.views import PEERS

FILINGS_A_PAGE = 20
COMPANIES_A_PAGE = 100
SENTENCES_EACH = 3
_READ_IN = "cik in (select cik from filings where counted and section_status = 'found' and filing_year = $also)"
_PEERS = f"filing_id in (select similar_filing_id from similar_filings where filing_id = $origin and rank <= {PEERS})"


def _paged(rows: list[Row], address: Address, size: int) -> Row:
    last = max(1, -(-len(rows) // size))
    page = min(address.number("page") or 1, last)
    return {"rows": rows[(page - 1) * size : page * size], "page": page, "last_page": last, "total": len(rows)}


def _scope(db: Reader, address: Address) -> tuple[Row, list[Row]]:
    """The filings that an address narrows down to: a year's counted ones, a filing's peers, or one filing."""
    coverage, industries = common.coverage(db), common.industries(db)
    single, peers_of = (given and common.one_filing(db, given) for given in map(address.text, ("filing", "peers_of")))
    origin = single or peers_of
    year = origin["filing_year"] if origin else common.chosen_year(address, coverage)
    industry, also = address.choice("industry", industries), address.number("also_read_in")
    tests, values = ["filing_year = $year"], {"year": year}
    for test, name, value in (
        ("filing_id = $id" if single else "counted and $id", "id", single["filing_id"] if single else True),
        ("industry_group = $industry", "industry", industry),
        (_READ_IN, "also", also),
        (_PEERS, "origin", peers_of and peers_of["filing_id"]),
    ):
        if value:
            tests.append(test)
            values[name] = value
    filings = db.rows(
        f"""select cik, name, ticker, industry_group, filing_year, filing_id, filing_date, section_status, words
        from filings join {common.COMPANY} using (cik) where {" and ".join(tests)} order by name, cik""",
        **values,
    )
    shown = {"year": year, "coverage": coverage, "industry": industry, "industries": industries, "also": also}
    return shown | {"single": single, "peers_of": peers_of}, filings


def companies(db: Reader, address: Address) -> common.Page:
    values, filings = _scope(db, address)
    status = address.choice("status", [*STATUSES, "unread"])
    wanted = STATUSES.keys() - {"found"} if status == "unread" else {status} if status else STATUSES.keys()
    filings = [filing for filing in filings if filing["section_status"] in wanted]
    return common.Page(values | {"status": status} | _paged(filings, address, COMPANIES_A_PAGE), {"companies": filings})


def sentences(db: Reader, address: Address) -> common.Page:
    types = common.risk_types(db)
    if (name := address.choice("type", types)) is None:
        raise HTTPException(400, "The address names no risk type.")
    values, filings = _scope(db, address)
    counts = db.rows(
        """select filing_id, sentences, share, disclosed from company_risk_counts
        where risk_type = $type and filing_year = $year and sentences is not null""",
        type=name,
        year=values["year"],
    )
    by_filing = common.keyed(counts, "filing_id")
    read = [filing | by_filing[filing["filing_id"]] for filing in filings if filing["filing_id"] in by_filing]
    read.sort(key=lambda row: -row["share"])
    mentioning = common.keyed((row for row in read if row["sentences"]), "filing_id")
    values |= _paged(list(mentioning.values()), address, FILINGS_A_PAGE)
    each = None if values["single"] else SENTENCES_EACH
    quoted = common.mentioning(db, name, [row["filing_id"] for row in values["rows"]], each)
    values |= {"risk": types[name], "read": read, "quoted": common.grouped(quoted, "filing_id")}

    def every_sentence() -> list[Row]:
        rows = common.mentioning(db, name, list(mentioning))
        return [
            {key: mentioning[row["filing_id"]][key] for key in ("cik", "name", "filing_year")} | row for row in rows
        ]

    return common.Page(values, {"filings": read, "sentences": every_sentence})


def search(db: Reader, address: Address) -> common.Page:
    """Companies by name, ticker or CIK; risk types by name; and a phrase in one year's sentences."""
    words = " ".join((address.text("q") or "").strip('"“”').split())
    values, filings = _scope(db, address)
    values |= {"words": words, "read": sum(filing["section_status"] == "found" for filing in filings)}
    if not words:
        return common.Page(values)
    matching = f"from {common.COMPANY} where {common.MATCHES} order by {common.BEST_MATCH_FIRST} limit 12"
    pattern = _pattern(words)
    candidates = common.keyed(filings, "filing_id")
    hits = db.rows(
        f"""select filing_id, count(*) as sentences from sentences
        where {_rows_of(db, values["year"], values["single"])} and regexp_matches(text, $pattern) group by filing_id""",
        pattern=pattern,
    )
    found = [candidates[hit["filing_id"]] | hit for hit in hits if hit["filing_id"] in candidates]
    found.sort(key=lambda row: (-row["sentences"], row["name"]))

    def quote(rows: list[Row], each: int | None) -> list[Row]:
        return db.rows(
            f"""select filing_id, sentence_no, text from sentences
            where {common.among("filing_id", (row["filing_id"] for row in rows))} and regexp_matches(text, $pattern)
            qualify $each is null or row_number() over (partition by filing_id order by sentence_no) <= $each
            order by filing_id, sentence_no""",
            pattern=pattern,
            each=each,
        )

    values |= _paged(found, address, FILINGS_A_PAGE)
    quoted = quote(values["rows"], None if values["single"] else SENTENCES_EACH)
    values |= {
        "companies": db.rows(matching, q=words),
        "types": [t for name, t in common.risk_types(db).items() if words.lower() in name.replace("_", " ").lower()],
        "sentences": sum(row["sentences"] for row in found),
        # Split around the phrase, so that the template marks it and still escapes every part.
        "quoted": common.grouped((row | {"parts": re.split(pattern, row["text"])} for row in quoted), "filing_id"),
    }
    return common.Page(values, {"filings": found, "sentences": lambda: quote(found, None)})


def _pattern(words: str) -> str:
    """Reads the same in RE2 and in Python. It starts at a word's start, or "war" would find "software"."""
    letters = ("['’]" if c in "'’" else re.escape(c) if c.isascii() and c.isprintable() else c for c in words)
    start = r"\b" if words[0].isascii() and words[0].isalnum() else ""
    end = r"\b" if len(words) <= 3 and words[-1].isascii() and words[-1].isalnum() else ""
    return f"(?i)({start}{''.join(letters)}{end})"


def _rows_of(db: Reader, year: int | None, single: Row | None) -> str:
    """A year's sentences lie together in the table, so a range of rows spares reading the others' text."""
    if single:
        return common.among("filing_id", [single["filing_id"]])
    first, last = db.column(
        """select [min(rowid), max(rowid)] from sentences
        where filing_id in (select filing_id from filings where filing_year = $year)""",
        year=year,
    )[0]
    return "false" if first is None else f"rowid between {first} and {last}"
