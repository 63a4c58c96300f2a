"""The one error that users are meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager


class UserError(Exception):
    """A mistake or fault that the user can act on. Its message is one line that names the cause."""


class HeldBack(UserError):
    """A year failed a check. The other years go on."""


class Damaged(UserError):
    """A stored file is not as it was written."""


class TryAgain(UserError):
    """What was in the way has been cleared, so the next run will get further."""


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Around the imports of an optional feature."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError(f'This needs {error.name}; run: pip install "riskassets[{extra}]"') from error
