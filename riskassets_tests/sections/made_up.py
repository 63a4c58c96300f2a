"""Pieces of a made-up 10-K, of a company that does not exist."""

INTRO = "You should carefully consider the risks described below."
HEADING = "Risks Related to Our Business"
FACTORS = [
    (
        "We depend on one supplier of copper, and its loss could harm our business.",
        "All the copper in our kettles comes from a single mill in the north of the country. A fire or a strike at "
        "that mill could stop our production for months, and we may be unable to find another source on acceptable "
        "terms. We hold about six weeks of stock and have no long-term contract with the mill. Any interruption "
        "could adversely affect our sales and our standing with the shops that carry our kettles.",
    ),
    (
        "Our debt could limit our ability to operate and grow.",
        "At the end of the year we owed $40.5 million to two banks under a credit agreement that matures in three "
        "years. Its covenants restrict our ability to borrow, to pay dividends and to sell assets. If we breach "
        "them, the banks could demand repayment at once, and we may not have the cash to pay. Higher interest rates "
        "would also raise the cost of this debt, since none of it bears a fixed rate.",
    ),
    (
        "A cyberattack could disrupt our operations and damage our reputation.",
        "We rely on computer systems to take orders, to run our foundry and to pay our employees. Attackers have "
        "tried to enter these systems before and may succeed in the future. An attack could halt shipments, expose "
        "the personal data of our customers and lead to fines and lawsuits. Our insurance may not cover these losses, "
        "and the cost of defending our systems is likely to rise.",
    ),
]
EXPECTED = [
    ("intro", None, INTRO),
    ("heading", None, HEADING),
    *(
        (role, number, text)
        for number, factor in enumerate(FACTORS, 1)
        for role, text in zip(("caption", "body"), factor, strict=True)
    ),
]
BUSINESS = "We make copper kettles in one foundry, and we sell them to shops in twelve states."
PROPERTIES = "We own a foundry and a warehouse, which are suitable for our needs for the next years."
PAGE_BREAK = '<hr style="page-break-after:always"/>'


def p(text):
    return f"<p>{text}</p>"


def bold(text):
    return p(f"<b>{text}</b>")


def row(*cells):
    return "<table><tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr></table>"


def risks(caption=lambda text: p(f"<b><i>{text}</i></b>"), body=p):
    return p(INTRO) + bold(HEADING) + "".join(caption(first) + body(second) for first, second in FACTORS)


CONTENTS = "".join(
    row(*entry)
    for entry in [
        ("Item 1.", "Business", 1),
        ("Item 1A.", "Risk Factors", 4),
        ("Item 1B.", "Unresolved Staff Comments", 9),
        ("Item 2.", "Properties", 9),
    ]
)
ITEM_1A = bold("Item 1A. Risk Factors")
ITEM_1B = bold("Item 1B. Unresolved Staff Comments") + p("None.")
ITEM_2 = bold("Item 2. Properties") + p(PROPERTIES)
RISKS = risks()


def page(markup):
    return f"<html><body>{markup}</body></html>".encode()


def filing(section=RISKS, heading=ITEM_1A, after=ITEM_1B + ITEM_2, before="", contents=CONTENTS):
    return page(
        bold("FORM 10-K") + contents + bold("Item 1. Business") + p(BUSINESS) + before + heading + section + after
    )


def submission(*documents):
    parts = (b"<DOCUMENT>\n<TYPE>%s\n<TEXT>\n%s\n</TEXT>\n</DOCUMENT>\n" % document for document in documents)
    return b"<SEC-DOCUMENT>\n<SEC-HEADER>\n</SEC-HEADER>\n" + b"".join(parts) + b"</SEC-DOCUMENT>\n"
