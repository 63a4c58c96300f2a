"""A filing with its sentences highlighted, alone or beside another."""

import re

from riskassets.explorer.address import Address
from riskassets.explorer.pages import common
from riskassets.explorer.published import Reader, Row

LEVELS = ("all", "low", "medium", "high")  # every mention; from the first quartile, the median, the third quartile


def _highlighted(leading: dict[int, Row], level: str) -> dict[int, str]:
    """The type of each sentence above the level's quartile. Many are equally sure; keyword scores rank those."""
    ranked = sorted(leading.values(), key=lambda mention: (mention["probability"], mention["keyword_score"]))
    return {m["sentence_no"]: m["risk_type"] for m in ranked[len(ranked) * LEVELS.index(level) // 4 :]}


def _weighed(db: Reader, filing_id: str, sentences: list[Row], level: str) -> Row:
    """Highlights by the volatility ranker's weights instead. A marked sentence's odd `pieces` are top words."""
    ranked = db.column(
        "select sentence_no from volatility_sentences where filing_id = $id order by weight, sentence_no", id=filing_id
    )
    marks = dict.fromkeys(ranked[len(ranked) * LEVELS.index(level) // 4 :])
    words = "|".join(re.escape(row["word"]) for row in common.top_words(db, filing_id)) or "(?!)"
    marked = (sentence for sentence in sentences if sentence["sentence_no"] in marks)
    pieces = {row["sentence_no"]: re.split(rf"(?i)\b({words})\b", row["text"]) for row in marked}
    return {"marks": marks, "pieces": pieces, "mentioning": len(ranked)}


def _section(db: Reader, filing: Row, highlighter: Row) -> Row:
    """A sentence's weight is the probability of its likeliest mention, or of its mention of `risk_type`."""
    key, risk_type, level = {"filing": filing["filing_id"]}, highlighter["risk_type"], highlighter["level"]
    sentences = db.rows(f"from {db.sentences_of(key.values())} where filing_id = $filing order by sentence_no", **key)
    mentions = db.rows(
        """select sentence_no, risk_type, probability, keyword_score from risk_mentions
        where filing_id = $filing order by probability desc, keyword_score desc, risk_type""",
        **key,
    )
    of_sentence = common.grouped(mentions, "sentence_no")
    leading = common.keyed((m for m in reversed(mentions) if risk_type in (None, m["risk_type"])), "sentence_no")
    for sentence in sentences:
        number = sentence["sentence_no"]
        sentence["risk_types"] = " ".join(mention["risk_type"] for mention in of_sentence.get(number, []))
    size = sum(sentence["role"] in ("caption", "body") for sentence in sentences)
    counts = [
        {"risk_type": name, "sentences": len(rows), "share": len(rows) / size}
        for name, rows in common.grouped(mentions, "risk_type").items()
    ]
    section = {
        "filing": filing,
        "sentences": sentences,
        "paragraphs": list(common.grouped(sentences, "paragraph_no").values()),
        "factors": common.keyed(
            db.rows("from risk_factors where filing_id = $filing order by factor_no", **key), "factor_no"
        ),
        "changes": common.keyed(db.rows("from risk_changes where filing_id = $filing", **key), "factor_no"),
        "tones": common.keyed(
            db.rows("select factor_no, label, tone from factor_tones where filing_id = $filing", **key), "factor_no"
        ),
        "mentions": of_sentence,
        "marks": _highlighted(leading, level),
        "pieces": {},
        "mentioning": len(leading),
        "counts": sorted(counts, key=lambda row: (-row["sentences"], row["risk_type"])),
    }
    return section | _weighed(db, filing["filing_id"], sentences, level) if highlighter["by"] else section


def _highlighter(db: Reader, address: Address) -> Row:
    types = common.risk_types(db)
    risk_type = address.choice("type", [name for name, about in types.items() if about["usable"]])
    by = None if risk_type else address.choice("by", ["volatility"])
    level = address.choice("level", LEVELS) or ("all" if risk_type else "high" if by else "medium")
    return {"types": types, "risk_type": risk_type, "by": by, "level": level}


def _source_link(filing: Row) -> str:
    if filing["source_path"].startswith(("https://", "http://")):
        return str(filing["source_path"])
    if accession := filing["accession"]:
        folder = f"https://www.sec.gov/Archives/edgar/data/{filing['cik']}/{accession.replace('-', '')}"
        return f"{folder}/{accession}-index.htm"
    return f"https://www.sec.gov/cgi-bin/browse-edgar?action=getcompany&CIK={filing['cik']}&type=10-K"


def filing(db: Reader, address: Address) -> common.Page:
    found, values = common.one_filing(db, address.text("filing")), _highlighter(db, address)
    section = _section(db, found, values)
    values |= {"filing": found, "section": section, "source": _source_link(found)}
    tables = {"sentences": section["sentences"], "counts": section["counts"], "factors": [*section["factors"].values()]}
    return common.Page(values, tables)


def compare(db: Reader, address: Address) -> common.Page:
    values = _highlighter(db, address)
    left, right = (
        common.one_filing(db, given) if (given := address.text(side)) else None for side in ("left", "right")
    )
    if not (left and right):
        return common.Page({"sections": None, "first": left or right} | _choices(db, address, left or right))
    sections = [_section(db, side, values) for side in (left, right)]
    gaps = []
    if all(section["sentences"] for section in sections):
        shares = [{row["risk_type"]: row["share"] for row in section["counts"]} for section in sections]
        gaps = [
            {"risk_type": name, "left_share": shares[0].get(name, 0), "right_share": shares[1].get(name, 0)}
            for name in sorted({*shares[0], *shares[1]})
        ]
        gaps.sort(key=lambda row: -abs(row["left_share"] - row["right_share"]))
    return common.Page(values | {"sections": sections, "gaps": gaps}, {"comparison": gaps})


def _choices(db: Reader, address: Address, first: Row | None) -> Row:
    industries = common.industries(db)
    words = address.text("q")
    industry = address.choice("industry", industries) or (first and first["industry_group"])
    readable = f"from filings join {common.COMPANY} using (cik) where counted and section_status = 'found'"
    choices = {}
    if words:
        order = f"{common.BEST_MATCH_FIRST}, filing_year desc"
        choices["Found by search"] = db.rows(f"{readable} and {common.MATCHES} order by {order} limit 40", q=words)
    if first:
        choices["Most similar"] = common.similar_to(db, first["filing_id"])
        choices["Its other years"] = db.rows(
            f"{readable} and cik = $cik and filing_id <> $own order by filing_year desc",
            cik=first["cik"],
            own=first["filing_id"],
        )
    if industry:
        choices[f"Industry: {industry}"] = db.rows(
            f"""{readable} and industry_group = $industry and cik <> $cik
            qualify row_number() over (partition by cik order by abs(filing_year - $year), filing_year) = 1
            order by lower(name)""",
            industry=industry,
            cik=first["cik"] if first else -1,
            year=first["filing_year"] if first else 9999,
        )
    return {"choices": choices, "industries": industries, "industry": industry, "words": words}
