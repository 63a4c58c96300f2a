"""Which endpoint to ask, from the environment."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from riskassets.errors import UserError

DEFAULT_BUDGET = 5_000_000  # tokens in one run
OPENAI_URL = "https://api.openai.com/v1"
SHORTEST_SECRET = 8  # a shorter key is a local server's placeholder, and may be an ordinary word


@dataclass(frozen=True)
class Endpoint:
    model: str
    url: str = field(repr=False)
    key: str = field(repr=False)
    concurrency: int = 8
    timeout: float = 120  # seconds for each try
    retries: int = 4

    @classmethod
    def from_environment(cls) -> "Endpoint | None":
        """None unless a model is named: a key that is there for another program spends nothing."""
        names = ("RISKASSETS_LLM_MODEL", "OPENAI_BASE_URL", "OPENAI_API_KEY")
        model, url, key = (os.environ.get(name, "").strip() for name in names)
        if not model:
            return None
        if not url and not key:
            raise UserError("Set OPENAI_API_KEY for OpenAI's models, or OPENAI_BASE_URL for another endpoint")
        if not (key.isascii() and key.isprintable()):
            raise UserError("OPENAI_API_KEY holds a character that no key has; copy it again")
        if url and not _is_address(url):
            raise UserError("OPENAI_BASE_URL is not an address such as http://127.0.0.1:8080/v1")
        return cls(
            model,
            url or OPENAI_URL,
            key,
            concurrency=_number("RISKASSETS_LLM_CONCURRENCY", cls.concurrency, range(1, 257)),
            timeout=_number("RISKASSETS_LLM_TIMEOUT", int(cls.timeout), range(1, 3601)),
            retries=_number("RISKASSETS_LLM_RETRIES", cls.retries, range(21)),
        )

    @property
    def host(self) -> str:
        """All of the address that a message may show: the rest can hold a password."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    def without_key(self, text: str) -> str:
        return text.replace(self.key, "[key]") if len(self.key) >= SHORTEST_SECRET else text


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return url.isprintable() and parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _number(name: str, default: int, allowed: range) -> int:
    text = os.environ.get(name, "").strip() or str(default)
    if not text.isdecimal() or int(text) not in allowed:
        raise UserError(f"{name} is {text!r}, not a whole number from {allowed[0]} to {allowed[-1]}")
    return int(text)
