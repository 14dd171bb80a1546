"""Client and workers must run one version, or their blocks and results would not match."""

from collections.abc import Callable
from typing import Any


def same_version(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, behind a check that it runs where bigcomm has this process's version.

    The check is a closure, which travels as code, so it needs nothing of the other version.
    """
    from bigcomm import __version__ as expected

    def checked(*arguments: Any) -> Any:
        from bigcomm import __version__
        from bigcomm.errors import ResourceError

        if __version__ != expected:
            raise ResourceError(
                f"a Dask worker has bigcomm {__version__}, but this process has {expected}; "
                "install one version everywhere, and restart the workers"
            )
        return function(*arguments)

    return checked
