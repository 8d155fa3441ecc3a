"""The ways that a request can fail. No message here repeats the site's words or a credential."""

from weipulse.errors import PermanentError


class StopError(PermanentError):
    """The site wants no more requests until a person acts."""

    reason: str


class LoggedOutError(StopError):
    reason = "the login had expired"


class CaptchaError(StopError):
    reason = "the site asked for a captcha"


class BlockedError(StopError):
    reason = "the site refused more requests"


class HiddenError(Exception):
    """The user, post or list is gone or private."""


class FailedError(Exception):
    """One request brought nothing usable."""


class TemporaryError(FailedError):
    """A time-out or a fault of the server, worth another try."""


class GarbledError(FailedError):
    """An answer of the wrong shape, which is also how some pages treat a dead login."""
