"""Says in a word which way two figures differ. An encoder cannot tell that 21.1 is more than 18.6."""

import re

_COMPARED = re.compile(r"\b(?:compared (?:to|with)|against|versus|vs|from)\b")
_AMOUNT = re.compile(
    r"(?:(?P<currency>[$€£]|\b(?:eur|usd|gbp|sek))o?\s?)?(?P<minus>(?<!\d)-)?(?<![\d.,])"
    r"(?P<number>\d+(?: ?,\d{3})*(?: ?[.,]\d+)?)\s?"
    r"(?P<scale>(?:thousand|million|billion|mln|mn|bn|m)\b)?\s?"
    r"(?P<unit>%|(?:per ?cent|pct|eur|euros?|cents?|dollars?)\b)?"
)
_RESULT = re.compile(r"\b(?:(loss|losses|deficit)|profits?|income|earnings|gain)\b")
_SCALES = {"thousand": 1e3, "million": 1e6, "mln": 1e6, "mn": 1e6, "m": 1e6, "billion": 1e9, "bn": 1e9}
_SAME_UNIT = {"€": "eur", "usd": "$", "dol": "$", "£": "gbp", "per": "%", "pct": "%"}  # by their first letters
_NEAR = 40  # characters between the comparing word and the figure after it


def with_comparison(text: str) -> str:
    """'Sales were $5m, against $7m.' gains ' (down)'. Where a loss is involved, the word is improved or worsened."""
    lower = text.lower()
    for word in _COMPARED.finditer(lower):
        before, after = lower[: word.start()], lower[word.end() :]
        then = next(filter(_unit, _AMOUNT.finditer(after)), None)
        if not then or then.start() > _NEAR or (word[0] == "from" and not re.search(r"\b(?:to|up|down)\b", before)):
            continue
        if alike := [amount for amount in _AMOUNT.finditer(before) if _unit(amount) == _unit(then)]:
            losing = _is_loss(alike[-1], otherwise=False)
            new, old = _value(alike[-1], losing), _value(then, _is_loss(then, otherwise=losing))
            if new != old:
                words = ("worsened", "improved") if min(new, old) < 0 else ("down", "up")
                return f"{text} ({words[new > old]})"
    return text


def _unit(amount: re.Match[str]) -> str:
    """Empty for a bare number, which is more often a year or a day than an amount."""
    unit = (amount["currency"] or amount["unit"] or "")[:3]
    return _SAME_UNIT.get(unit, unit) or ("many" if amount["scale"] else "")


def _is_loss(amount: re.Match[str], otherwise: bool) -> bool:
    named = _RESULT.findall(amount.string[: amount.end() + len(" loss")])
    return bool(named[-1]) if named else otherwise


def _value(amount: re.Match[str], is_loss: bool) -> float:
    digits = re.sub(r" |,(?=\d{3})", "", amount["number"]).replace(",", ".")
    size = float(digits) * _SCALES.get(amount["scale"], 1)
    is_negative = is_loss or amount["minus"] or amount.string[: amount.start()].endswith("negative ")
    return -size if is_negative else size
