"""The pages that numbers and searches lead to: sentences, and companies."""

import re
from collections import Counter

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
# Looking for a word's start is three times as slow, so it comes second.
_HAS_PHRASE = "case when regexp_matches(text, $letters) then regexp_matches(text, $pattern) end"
_PEERS = f"filing_id in (select similar_filing_id from similar_filings where filing_id = $origin and rank <= {PEERS})"


def paged(rows: list[Row], address: Address, size: int) -> Row:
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
        from filings join {common.COMPANY} using (cik) where {" and ".join(tests)} order by lower(name), cik""",
        **values,
    )
    shown = {"year": year, "coverage": coverage, "industry": industry, "industries": industries, "also": also}
    return shown | {"single": single, "peers_of": peers_of}, filings


def _by_industry(read: list[Row], found: list[Row]) -> list[Row]:
    bases, hits = (Counter(row["industry_group"] for row in rows) for rows in (read, found))
    return [{"industry_group": name, "filings": hits[name], "filings_read": base} for name, base in bases.most_common()]


def companies(db: Reader, address: Address) -> common.Page:
    values, filings = _scope(db, address)
    status = address.choice("status", [*STATUSES, "unread"])
    wanted = STATUSES.keys() - {"found"} if status == "unread" else {status} if status else STATUSES.keys()
    changes = db.rows(
        """select filing_id, count_if(change = 'added') as added, count_if(change = 'removed') as removed
        from risk_changes where filing_year = $year group by filing_id""",
        year=values["year"],
    )
    compared, unknown = common.keyed(changes, "filing_id"), {"added": None, "removed": None}
    filings = [row | compared.get(row["filing_id"], unknown) for row in filings if row["section_status"] in wanted]
    if order := address.choice("sort", ("added", "removed", "words")):
        filings.sort(key=lambda row: 1 if row[order] is None else -row[order])
    return common.Page(values | {"status": status} | paged(filings, address, COMPANIES_A_PAGE), {"companies": filings})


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
    values |= paged(list(mentioning.values()), address, FILINGS_A_PAGE)
    each = None if values["single"] else SENTENCES_EACH
    quoted = common.mentioning(db, name, [row["filing_id"] for row in values["rows"]], each)
    spread = _by_industry(read, [row for row in read if row["disclosed"]])
    values |= {"risk": types[name], "read": read, "quoted": common.grouped(quoted, "filing_id"), "spread": spread}

    def every_sentence() -> list[Row]:
        rows = common.mentioning(db, name, list(mentioning))
        return [
            {key: mentioning[row["filing_id"]][key] for key in ("cik", "name", "filing_year")} | row for row in rows
        ]

    return common.Page(values, {"filings": read, "sentences": every_sentence, "industries": spread})


def search(db: Reader, address: Address) -> common.Page:
    """Companies by name, ticker or CIK; risk types by name; and a phrase in one year's sentences."""
    words = " ".join((address.text("q") or "").strip('"“”').split())
    values, filings = _scope(db, address)
    read = [filing for filing in filings if filing["section_status"] == "found"]
    values |= {"words": words, "read": len(read)}
    if not words:
        return common.Page(values)
    matching = f"from {common.COMPANY} where {common.MATCHES} order by {common.BEST_MATCH_FIRST} limit 12"
    letters, pattern = _patterns(words)
    candidates = common.keyed(read, "filing_id")
    hits = db.rows(
        f"select filing_id, count(*) as sentences from {db.sentences_of(candidates)} where {_HAS_PHRASE} group by all",
        letters=letters,
        pattern=pattern,
    )
    found = [candidates[hit["filing_id"]] | hit for hit in hits if hit["filing_id"] in candidates]
    found.sort(key=lambda row: (-row["sentences"], row["name"]))

    def quote(rows: list[Row], each: int | None) -> list[Row]:
        wanted = [row["filing_id"] for row in rows]
        return db.rows(
            f"""select filing_id, sentence_no, text from {db.sentences_of(wanted)}
            where {_HAS_PHRASE} and filing_id in (select unnest($wanted::text[]))
            qualify $each is null or row_number() over (partition by filing_id order by sentence_no) <= $each
            order by filing_id, sentence_no""",
            letters=letters,
            pattern=pattern,
            wanted=wanted,
            each=each,
        )

    values |= paged(found, address, FILINGS_A_PAGE)
    quoted = quote(values["rows"], None if values["single"] else SENTENCES_EACH)
    values |= {
        "companies": db.rows(matching, q=words),
        "types": [t for name, t in common.risk_types(db).items() if words.lower() in name.replace("_", " ").lower()],
        "spread": _by_industry(read, found) if found else [],
        "sentences": sum(row["sentences"] for row in found),
        # Split around the phrase, so that the template marks it and still escapes every part.
        "quoted": common.grouped((row | {"parts": re.split(pattern, row["text"])} for row in quoted), "filing_id"),
    }
    return common.Page(
        values, {"filings": found, "sentences": lambda: quote(found, None), "industries": values["spread"]}
    )


def _patterns(words: str) -> tuple[str, str]:
    """The phrase in any case; and the same from a word's start, or "war" would find "software". For RE2 and Python."""

    def either(character: str) -> str:
        if character in "'’":
            return "['’]"
        if character.isalpha() and len(cases := character.lower() + character.upper()) == 2:
            return f"[{cases}]"  # under (?i), RE2 cannot skip ahead to a phrase that has an s or a k
        return re.escape(character) if character.isascii() and character.isprintable() else character

    letters = "".join(map(either, words))
    start = r"\b" if words[0].isascii() and words[0].isalnum() else ""
    end = r"\b" if len(words) <= 3 and words[-1].isascii() and words[-1].isalnum() else ""
    return letters, f"({start}{letters}{end})"
