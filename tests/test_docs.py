"""The manual's examples run, its links lead somewhere, and it explains every warning."""

import ast
import re
import shlex
import shutil
from pathlib import Path

import pytest

from bigcomm import __version__
from bigcomm.cli.main import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / name for name in ("README.md", "CHANGELOG.md", "data/README.md")]
PAGES += sorted((ROOT / "docs").glob("*.md"))
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@each_page
@pytest.mark.filterwarnings("ignore::bigcomm.BigcommWarning")
def test_examples_run(page, tmp_path, monkeypatch, capfd):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.S | re.M):
        printed = "".join(capfd.readouterr())  # by the block before
        if language == "output":
            for line in code.splitlines():
                assert line in printed
        elif language == "python":
            exec(code, names)
        elif language == "sh":
            for words in re.findall(r"(?:^|bin/)bigcomm (.*)", code.replace("\\\n", " "), re.M):
                assert main(shlex.split(words, comments=True)) == 0, words


@each_page
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def texts(tree):
    nodes = (node for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [node.value for node in nodes if isinstance(node.value, str)]


def test_every_warning_is_explained_and_every_explained_one_exists():
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs" / "warnings.md").read_text(), re.M)
    phrases = [phrase for row in rows for phrase in re.findall(r"`(.*?)`", row)]
    trees = [ast.parse(path.read_text()) for path in (ROOT / "bigcomm").rglob("*.py")]
    source = "\n".join(text for tree in trees for text in texts(tree))
    assert [phrase for phrase in phrases if phrase not in source] == []
    messages = [
        "".join(texts(node.args[0]))
        for tree in trees
        for node in ast.walk(tree)
        if isinstance(node, ast.Call)
        and re.search(r"\.(warn|warning)$|warnings\.append$", ast.unparse(node.func))
    ]
    worded = [text for text in messages if " " in text]  # the others pass on a text from elsewhere
    assert worded and [text for text in worded if not any(each in text for each in phrases)] == []


def test_the_changelog_starts_with_this_version():
    assert re.search(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text(), re.M)[1] == __version__
