"""Made-up filings, in the shapes that EDGAR serves."""

RISKS = """
<p><b>Risks Related to Our Business</b></p>
<p><b>We depend on a single supplier of gears.</b></p>
<p>We buy every gear from one factory, which has no duty to keep supplying us. Finding another supplier would take a
year or more. In that time we could not build our products, and our customers would turn to our competitors. We hold
about six weeks of stock, and our insurance does not cover the profit that we would lose.</p>
<p><b>A cyberattack could stop our operations.</b></p>
<p>Hackers try to enter our systems every day, and one of them may succeed. A breach could expose our customers' data
and bring lawsuits and fines. We could also be locked out of the systems that run our warehouses, and be unable to
ship orders until they were restored. Our reputation might take years to recover.</p>
<p><b>Higher interest rates would raise the cost of our debt.</b></p>
<p>All of our debt bears interest at variable rates, and we do not hedge it. Each rise of one percentage point would
add two million dollars to our interest expense. Our loans fall due in three years, and we may be unable to refinance
them on terms that we can afford. We would then have to sell assets or issue shares.</p>
"""
BY_REFERENCE = """<p>The information called for by this item appears under "Risk Factors" in our Annual Report to
Shareholders, filed as Exhibit 13, and is incorporated herein by reference.</p>"""


def primary(mark="", item_1a=RISKS, cover="", signed=None):
    """A primary document. `mark` makes its bytes unlike any other's."""
    signatures = f"""<p>SIGNATURES</p><p>The registrant has duly caused this report to be signed on its behalf by the
    undersigned, thereunto duly authorized.</p><p>Date: {signed}</p>"""
    return f"""<html{' xmlns:ix="http://www.xbrl.org/2013/inlineXBRL"' if cover else ""}><body><!-- made up {mark} -->
<p>Washington, D.C. 20549</p><p>FORM 10-K</p>{cover}
<p><b>Item 1. Business</b></p><p>We make gearboxes.</p>
<p><b>Item 1A. Risk Factors</b></p>{item_1a}
<p><b>Item 1B. Unresolved Staff Comments</b></p><p>None.</p>
<p><b>Item 2. Properties</b></p><p>We lease one building.</p>{signatures if signed else ""}
</body></html>""".encode()


def tag(name, text, context="main"):
    return f'<ix:nonNumeric contextRef="{context}" name="dei:{name}">{text}</ix:nonNumeric>'


def cover_tags(cik, name="Gearbox Inc.", period="December 31, 2022", fiscal_year=2022, form="10-K", tickers=()):
    return "".join(
        [
            tag("EntityCentralIndexKey", f"{cik:010}"),
            tag("DocumentType", form),
            tag("DocumentPeriodEndDate", period),
            tag("DocumentFiscalYearFocus", fiscal_year),
            tag("EntityRegistrantName", name),
            *(tag("TradingSymbol", ticker, f"security{n}") for n, ticker in enumerate(tickers)),
        ]
    )


def submission(accession, filed, filers, document, form="10-K", exhibits=()):
    """A full submission. `filers` holds (CIK, name, SIC code); `exhibits` holds (type, bytes)."""
    day = filed.replace("-", "")
    header = (
        f"<SEC-DOCUMENT>{accession}.txt : {day}\n<SEC-HEADER>{accession}.hdr.sgml : {day}\n"
        f"<ACCEPTANCE-DATETIME>{day}161500\nACCESSION NUMBER:\t\t{accession}\nCONFORMED SUBMISSION TYPE:\t{form}\n"
        f"CONFORMED PERIOD OF REPORT:\t{int(day[:4]) - 1}1231\nFILED AS OF DATE:\t\t{day}\n\n"
    )
    for cik, name, sic in filers:
        header += (
            f"FILER:\n\n\tCOMPANY DATA:\t\n\t\tCOMPANY CONFORMED NAME:\t\t\t{name}\n"
            f"\t\tCENTRAL INDEX KEY:\t\t\t{cik:010}\n"
            f"\t\tSTANDARD INDUSTRIAL CLASSIFICATION:\tSOME INDUSTRY [{sic}]\n\n"
        )
    documents = [
        b"<DOCUMENT>\n<TYPE>%s\n<SEQUENCE>%d\n<TEXT>\n%s\n</TEXT>\n</DOCUMENT>\n" % (kind.encode(), number, content)
        for number, (kind, content) in enumerate([(form, document), *exhibits], start=1)
    ]
    return b"".join([header.encode(), b"</SEC-HEADER>\n", *documents, b"</SEC-DOCUMENT>\n"])


def write(folder, files):
    """Fill a folder from {relative path: text or bytes}."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder
