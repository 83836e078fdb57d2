"""Why a comparison did not take place."""


class RUnavailableError(RuntimeError):
    """R gave no answer: it is missing or broken, it died or hung, or it refused the data."""
