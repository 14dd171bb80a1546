"""`help()` is all that an installed package has, so it must cover every public name."""

import inspect
import re
from functools import cached_property

import pytest

import bigcomm
from bigcomm.description.api import Description
from bigcomm.methods.table import METHODS
from bigcomm.significance.estimate_k import KEstimate
from bigcomm.sklearn import CommunityDetection
from bigcomm.spectral_embedding import SpectralEmbedding

MODULES = [bigcomm, bigcomm.metrics, bigcomm.models, bigcomm.plot, bigcomm.theory]
PUBLIC = [getattr(module, name) for module in MODULES for name in module.__all__]
CLASSES = [
    *(each for each in PUBLIC if inspect.isclass(each) and not issubclass(each, Exception)),
    *(CommunityDetection, Description, KEstimate, SpectralEmbedding),
]
MEMBERS = [each for kind in CLASSES for name, each in vars(kind).items() if name[0] != "_"]
FUNCTIONS = list(filter(inspect.isfunction, PUBLIC + MEMBERS))


def listed(thing, heading):
    """The names that a section of the docstring explains."""
    section = re.search(rf"^{heading}\n-+\n(.*?)(\n\n|\Z)", inspect.getdoc(thing), re.S | re.M)
    heads = re.findall(r"^(\w[\w, ]*) : \S", section[1], re.M) if section else []
    return {name for head in heads for name in head.split(", ")}


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda each: each.__qualname__)
def test_a_function_has_its_parameters_its_result_and_an_example(function):
    signature = inspect.signature(function)
    taken, explained = set(signature.parameters) - {"self"}, listed(function, "Parameters")
    if "options" in explained - taken:  # those of another call, to which it refers
        taken = taken - (listed(bigcomm.detect, "Parameters") - explained) | {"options"}
    assert explained == taken
    assert ("Returns\n" in function.__doc__) == (signature.return_annotation not in (None, "None"))
    assert ">>>" in function.__doc__


@pytest.mark.parametrize("kind", CLASSES, ids=lambda each: each.__name__)
def test_a_class_has_its_attributes_and_an_example(kind):
    fields, explained = set(getattr(kind, "__dataclass_fields__", ())), listed(kind, "Attributes")
    if fields:
        assert explained and explained <= fields | set(dir(kind))
    for name, member in vars(kind).items():
        if isinstance(member, property | cached_property) and name[0] != "_":
            assert member.__doc__, name
    assert ">>>" in kind.__doc__


def test_detect_names_every_method_with_its_options():
    text = " ".join(bigcomm.detect.__doc__.split())
    for name, method in METHODS.items():
        own = ", ".join(f"`{parameter}`" for parameter in method.parameters)
        assert (f"`{name}` ({own})" if own else f"`{name}`") in text
