"""The one error that users are meant to read."""


class UserError(Exception):
    """A mistake or fault that the user can act on. Its message is one line that names the cause."""


class HeldBack(UserError):
    """A year failed a check. The other years go on."""
