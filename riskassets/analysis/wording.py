"""Reducing text to the words that tell one risk factor, or one filing, from another."""

import polars as pl

_STOCK = """
    a an and any are as at be been being but by can could do does for from had has have if in including into is it its
    may might more no not of on or other our over s such than that the their there these they this those to under us
    was we were when which who will with would also addition additionally further result results resulting
    adverse adversely affect affected affects effect effects impact impacted impacts harm harmed material materially
    negative negatively significant significantly business businesses company condition financial operations operating
    cash flows risk risks ability able unable future subject certain
"""
STOCK_WORDS = _STOCK.split()

_MONTH = r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sept?(?:ember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)"  # noqa: E501
_NUMBER_WORDS = """
    one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen
    nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion trillion percent
    january february april june july august september october november december
"""
_NUMERALS = r"[0-9]+(?:st|nd|rd|th|,? (?:and|to|through) [0-9]+)?"
_FIGURE = "|".join(
    [
        rf"{_MONTH}[.,]?\s*(?:of )?{_NUMERALS}",  # "may" and "march" are months only beside a number
        rf"[0-9]+(?:st|nd|rd|th)? {_MONTH},? [0-9]+",
        _NUMERALS,
        r"(?:first|second|third|fourth) (?:fiscal )?(?:quarter|half)",
        *_NUMBER_WORDS.split(),
    ]
)


def without_figures(text: pl.Expr) -> pl.Expr:
    """Lower-case words between spaces, without dates, numbers or punctuation."""
    undated = text.str.to_lowercase().str.replace_all(rf"(?-u:\b)(?:{_FIGURE})(?-u:\b)", " ")
    return undated.str.replace_all(r"[^\p{L} ]+", " ")
