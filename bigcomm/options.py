"""Options are declared once, where they are used; a public call takes those of several places."""

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Any, TypeVar

from bigcomm.errors import ParameterError

Function = TypeVar("Function", bound=Callable[..., Any])


def takes_options_of(
    *owners: Callable[..., Any], but: tuple[str, ...] = ()
) -> Callable[[Function], Function]:
    """Show the owners' parameters in place of `**options`, so that `help` lists them."""

    def decorate(function: Function) -> Function:
        own = signature(function)
        listed = dict(own.parameters)
        for owner in owners:
            for name, each in signature(owner).parameters.items():
                listed.setdefault(name, each.replace(kind=Parameter.KEYWORD_ONLY))
        shown = [each for name, each in listed.items() if name not in ("options", *but)]
        function.__signature__ = own.replace(parameters=shown)  # type: ignore[attr-defined]
        return function

    return decorate


def pick(options: dict[str, Any], owner: Callable[..., Any]) -> dict[str, Any]:
    """Take the owner's parameters out of `options`."""
    return {name: options.pop(name) for name in signature(owner).parameters if name in options}


def refuse_rest(options: dict[str, Any], call: str) -> None:
    if options:
        raise ParameterError(f"{next(iter(options))!r} is no option of {call}")
