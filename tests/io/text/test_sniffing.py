import re
from dataclasses import replace
from itertools import product

import pytest

from bigcomm.errors import InputError
from bigcomm.io.options import ReadOptions
from bigcomm.io.text import fields
from bigcomm.io.text.dialect import sniff

FIRST_ROWS = [
    "1{}2",
    "source{}target",
    "a{}b",
    "u{0}v{0}w",
    "1{0}2{0}3",
    "My edges",
    "a;b|c,d",
    "7",
]


def dialect(text, header):
    lines, enough = fields.first_lines(text)
    try:
        found = sniff("file", text, lines, ReadOptions(header=header))
    except InputError as error:
        return len(lines), str(error)
    return len(lines), (enough, replace(found, sample=found.sample[:2]))


@pytest.mark.parametrize("mark", ",;|\t ")
def test_a_few_plain_rows_tell_what_a_hundred_do(mark, monkeypatch):
    cases = list(product(["", "# from to\n", "% sym positive\n"], FIRST_ROWS, [None, True, False]))
    rows = "".join(f"{row}{mark}{row * 7}\r\n" for row in range(150))
    texts = [(f"{above}{first.format(mark)}\n{rows}", header) for above, first, header in cases]
    brief = [dialect(*text) for text in texts]
    monkeypatch.setattr(fields, "_PLAIN_ROWS", re.compile("(?!)"))
    for text, (lines, found) in zip(texts, brief, strict=True):
        all_lines, expected = dialect(*text)
        assert lines < 10 < all_lines
        assert found == expected


def test_a_late_odd_row_keeps_the_whole_sample():
    text = "1 2\n" * 99 + "1 2 3\n" * 5
    assert len(fields.first_lines(text)[0]) == fields.SAMPLE_ROWS
