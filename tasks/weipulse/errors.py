"""Errors whose message is meant for the user: the cause, and the mend."""


class WeipulseError(Exception):
    """A failure that may pass, so Airflow retries it. The command line exits 1."""


class PermanentError(WeipulseError):
    """Trying again cannot help until someone acts, so Airflow does not retry."""


class InputError(PermanentError, ValueError):
    """A bad file, setting or argument. The command line exits 2."""


class JobError(WeipulseError):
    """A job failed, or its cluster could not be reached."""
