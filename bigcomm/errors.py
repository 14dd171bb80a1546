"""The errors and the warning that bigcomm raises, with the command's exit code for each."""


class BigcommError(Exception):
    """The base of every error that bigcomm raises on purpose."""

    exit_code = 1


class InputError(BigcommError):
    """The data cannot be read or solved as given; the message names the cause and the remedy."""

    exit_code = 3


class ParameterError(InputError, ValueError):
    """An argument is impossible whatever the data."""

    exit_code = 2


class ResourceError(BigcommError):
    """The job needs more memory or disk than there is, or passes a stated limit."""

    exit_code = 4


class ConvergenceError(BigcommError):
    """A solver did not reach its tolerance."""

    exit_code = 5


class QualityError(BigcommError):
    """The result failed a quality gate. `report` is the record of the run."""

    exit_code = 6

    def __init__(self, message: str, report: dict[str, object] | None = None) -> None:
        super().__init__(message)
        self.report = report


class BigcommWarning(UserWarning):
    """Something that the caller should know; it is in the report's `warnings` too."""
