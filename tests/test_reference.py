"""docs/reference.md agrees with the signatures, the result and the command's flags."""

import ast
import inspect
import re
from pathlib import Path

import pytest

import bigcomm
from bigcomm.cli.main import COMMANDS, build_parser

TEXT = (Path(__file__).parent.parent / "docs" / "reference.md").read_text()
SHARED = ["For reading", "For resources"]


def rows(heading):
    section = re.search(rf"^#+ {heading}\n(.*?)(^#|\Z)", TEXT, re.S | re.M)[1]
    return [line.split("|")[1:-1] for line in re.findall(r"^\|.*", section, re.M)[2:]]


def quoted(cell):
    return re.findall(r"`(.*?)`", cell)


def first_column(heading):
    return [name for row in rows(heading) for name in quoted(row[0])]


def defaults(*headings):
    every = (row for heading in headings for row in rows(heading))
    return {quoted(row[0])[0]: ast.literal_eval(quoted(row[1])[0]) for row in every}


def parameters(function):
    return {name: each.default for name, each in inspect.signature(function).parameters.items()}


def assert_call_fits(call, owner):
    """A call such as `f(a, b=1, ...)` starts as the signature does; `...` stands for the rest."""
    node = ast.parse(call.replace(", ...", "")).body[0].value
    shown = [(each.id, inspect.Parameter.empty) for each in node.args]
    shown += [(each.arg, ast.literal_eval(each.value)) for each in node.keywords]
    actual = list(parameters(getattr(owner, node.func.id)).items())
    assert shown == (actual[: len(shown)] if "..." in call else actual)


def test_functions():
    listed = first_column("Functions")
    public = {name for name in bigcomm.__all__ if name.islower()}
    assert {call.split("(")[0] for call in listed} == public | {"sklearn"}
    for call in listed:
        if "(" in call:
            assert_call_fits(call, bigcomm)


@pytest.mark.parametrize("name", ["detect", "estimate_k", "load", "describe", "embed"])
def test_options_and_their_defaults(name):
    listed = defaults(*SHARED)
    if name == "embed":
        listed |= dict([*defaults("Of `estimate_k`").items()][-3:], method="rsc")
        del listed["directed"]
    elif name in ("detect", "estimate_k"):
        listed |= defaults(f"Of `{name}`")
    actual = parameters(getattr(bigcomm, name))
    assert listed == {k: v for k, v in actual.items() if v is not inspect.Parameter.empty}


@pytest.mark.parametrize("command", COMMANDS)
def test_flags(command):
    (row,) = (row for row in rows("Command") if quoted(row[0])[0].split()[0] == command)
    headings = [f"Of `{name}`" for name in quoted(row[2])] + SHARED * ("reading" in row[2])
    listed = {*quoted(row[3]), "-h", "-v"}
    listed.update(
        flag for heading in headings for each in rows(heading) for flag in quoted(each[2])
    )
    actions = build_parser([command])._actions[-1].choices[command]._actions
    flags = [set(action.option_strings) for action in actions if action.option_strings]
    assert listed <= set().union(*flags)
    assert [spellings for spellings in flags if not spellings & listed] == []
    assert quoted(row[0])[0].split()[1:] == [
        a.dest.upper() for a in actions if not a.option_strings
    ]


def test_graph_and_result():
    graph = bigcomm.models.planted(300, 6000, K=3).sample()
    result = bigcomm.detect(graph)
    for heading, owner in (("`Graph`", graph), ("`Result`", result)):
        listed = first_column(heading)
        for call in listed:
            assert_call_fits(call, owner) if "(" in call else getattr(owner, call)
        own = {name for name in vars(type(owner)) if name[0] != "_"} - {"corner_rows"}
        assert own <= {call.split("(")[0] for call in listed}


def test_table_and_report():
    edges = bigcomm.models.planted(300, 6000, K=3).edges()
    results = [
        bigcomm.detect(edges, hierarchy=True, bipartite=True),
        *(bigcomm.detect(edges, 3, method=method) for method in ("mixed", "di-sim")),
    ]
    columns = {
        re.sub(r"\d+", "0", name) for each in results for name in each.to_arrow().schema.names
    }
    assert set(first_column("The table")) == columns
    with pytest.raises(bigcomm.QualityError) as failure:
        bigcomm.detect(edges, previous=results[1], min_modularity=1)
    assert set(first_column("The report")) == set(failure.value.report)
