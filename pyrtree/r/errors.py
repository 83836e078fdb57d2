"""Why a comparison did not take place."""


class RUnavailableError(RuntimeError):
    """R gave no answer: it is missing or broken, it died or hung, or it refused the data."""


class RMissingError(RUnavailableError):
    """R, rpy2 or an R package is not installed, or does not start."""


class RecordingError(ValueError):
    """A recording is damaged, or was made for another comparison."""
