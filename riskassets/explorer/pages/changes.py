"""A filing's redline against the company's previous one."""

from riskassets.explorer.address import Address
from riskassets.explorer.pages import common
from riskassets.explorer.published import Reader, Row
from riskassets.explorer.redline import redline


def _paragraphs(db: Reader, filing_id: str) -> dict[int, list[Row]]:
    rows = db.rows(
        f"""select factor_no, list(text order by sentence_no) as sentences from {db.sentences_of([filing_id])}
        where filing_id = $filing and factor_no is not null group by factor_no, paragraph_no order by paragraph_no""",
        filing=filing_id,
    )
    return common.grouped(rows, "factor_no")


def _groups(rows: list[Row]) -> list[list[Row]]:
    """The parts of a split or a merge are compared together, so that text which only moved is not marked."""
    groups: dict[tuple[str, int], list[Row]] = {}
    for row in rows:
        side = "previous_factor_no" if row["regrouped"] == "split" or row["change"] == "removed" else "factor_no"
        groups.setdefault((side, row[side]), []).append(row)
    return list(groups.values())


def changes(db: Reader, address: Address) -> common.Page:
    filing = common.one_filing(db, address.text("filing"))
    rows = common.change_rows(db, filing)
    counts = common.change_counts(rows)
    shown = address.choice("change", counts)
    previous = common.one_filing(db, rows[0]["previous_filing_id"]) if rows else None
    blocks = []
    if previous:
        old, new = _paragraphs(db, previous["filing_id"]), _paragraphs(db, filing["filing_id"])
        for group in _groups([row for row in rows if shown in (None, row["change"])]):
            before, after = (
                sorted({row[side] for row in group} - {None}) for side in ("previous_factor_no", "factor_no")
            )
            sides = (old, before), (new, after)
            texts = ([paragraph["sentences"] for n in numbers for paragraph in side[n]] for side, numbers in sides)
            blocks.append(group[0] | {"before": before, "after": after, "redline": redline(*texts)})
    values = {"filing": filing, "previous": previous, "counts": counts, "shown": shown, "blocks": blocks}
    return common.Page(values | {"types": common.risk_types(db)}, {"changes": rows})
