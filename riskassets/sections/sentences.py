"""Cuts a paragraph into sentences."""

import re

_BREAK = re.compile(r"""[.!?]["”’')\]]{0,3} (?=["“‘(\[]?[A-Z0-9$]|[a-z]{1,2}[A-Z][a-z])""")
_ABBREVIATION = re.compile(
    r"""(?:^|[^\w.&])(?:
        (?i:inc|corp|co|cos|ltd|llc|plc|bros|jr|sr|etc|al|seq|no|nos|dept|div|fig|art|sec|reg|regs|rev|proc|rul|stat|
            supp|cir|civ|ct|fed|pub|cal|del|ave|blvd|pte|pty|pvt|sdn|bhd|approx|jan|feb|aug|sept|oct|nov|dec|ph\.d)
        | (?:[A-Za-z]\.){0,5}[A-Za-z]
        | (?i:items?|notes?|part)\ (?:\d\d?[A-C]?|[IV]{1,3})
    )$""",
    re.VERBOSE,
)
_NEVER_LAST = re.compile(
    r"(?:\b(?:Mr|Mrs|Ms|Messrs|Dr|Drs|Prof|St|Mt|Ft|vs?|e\.g|i\.e|cf)|^\(?(?:\d\d?|[A-Za-z]|[IVX]+))$"
)
# After an abbreviation, only a word that is hardly ever part of a name opens a new sentence.
_OPENER = re.compile(
    r"""["“(]?(?:A|Accordingly|Additional|Additionally|After|All|Also|Although|Among|An|Any|As|At|Based|Because|Both|
    But|By|Certain|Changes|Compliance|Consequently|Currently|Despite|Due|During|Each|Even|Failure|Finally|For|From|
    Further|Furthermore|Given|He|However|If|In|It|Its|Many|More|Moreover|Most|Much|Nevertheless|On|Other|Our|Over|
    Please|Pursuant|Refer|See|Several|She|Should|Similarly|Since|Some|Such|That|The|Their|There|Therefore|These|They|
    This|Those|Thus|To|Under|Unless|We|When|Where|Whether|While|With|You)[ ,]""",
    re.VERBOSE,
)


def split_sentences(paragraph: str) -> list[str]:
    """The sentences of a paragraph, in order. Nothing but white space is lost."""
    text = " ".join(paragraph.split())
    sentences, start = [], 0
    for match in _BREAK.finditer(text):
        stop, end = match.span()
        if text[stop] == ".":
            before = text[max(start, stop - 14) : stop]
            if _NEVER_LAST.search(before) or (_ABBREVIATION.search(before) and not _OPENER.match(text, end)):
                continue
        sentences.append(text[start : end - 1])
        start = end
    return [*sentences, text[start:]] if text else []
