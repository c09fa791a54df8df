"""The exceptions that steer a job. None reaches the user as it is."""


class Stopped(Exception):
    """The call was cancelled, or ran past its deadline."""


class TooManyResults(Exception):
    """The result has more rows than fit in memory."""


class PastMaxResults(TooManyResults):
    """The result has more rows than the user allows."""


class OutOfMemory(Exception):
    """Working memory would pass the budget."""
