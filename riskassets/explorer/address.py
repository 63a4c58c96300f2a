"""A page's address holds all its state, so every view can be bookmarked."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from starlette.exceptions import HTTPException

MAX_CHARACTERS = 300


def link(*segments: object, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return "/" + "/".join(quote(str(segment), safe="") for segment in segments) + (f"?{given}" if given else "")


@dataclass(frozen=True)
class Address:
    path: str
    query: dict[str, str]
    segments: dict[str, str]

    def text(self, name: str) -> str | None:
        value = self.segments.get(name) or self.query.get(name, "")
        if len(value) > MAX_CHARACTERS:
            raise HTTPException(400, f"“{name}” is longer than {MAX_CHARACTERS} characters.")
        return value.strip() or None

    def number(self, name: str) -> int | None:
        if (value := self.text(name)) is None:
            return None
        if not re.fullmatch(r"[0-9]{1,12}", value):
            raise HTTPException(400, f"“{name}” must be a whole number.")
        return int(value)

    def choice(self, name: str, choices: Collection[str]) -> str | None:
        if (value := self.text(name)) is not None and value not in choices:
            raise HTTPException(404, f"There is no {name} “{value}”.")
        return value

    def but(self, /, **changes: object) -> str:
        """This address with some of its query changed."""
        return link(*self.path[1:].split("/"), **(self.query | changes))
