"""Ids as text that every XML reader takes, and that a person can see."""

import re

import pyarrow as pa

from bigcomm.io.columns import text_array
from bigcomm.io.ids.kinds import as_text

_CONTROLS = "[\0-\x1f\x7f-\x9f\ufffe\uffff]"
_UNPRINTABLE = re.compile(f"{_CONTROLS}|[\ud800-\udfff]")  # surrogates come with file names


def printable(text: str) -> str:
    r"""The text, with each control character spelled as in Python.

    >>> print(printable("a\x1bb\0"))
    a\x1bb\x00
    """
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def printable_array(values: pa.Array) -> pa.Array:
    """Ids, or the values of any other column, as printable text. Nulls stay."""
    import pyarrow.compute as pc

    texts = as_text(values)
    odd = pc.match_substring_regex(texts, _CONTROLS)
    if not odd.true_count:
        return texts
    return pc.replace_with_mask(
        texts, odd, text_array(list(map(printable, texts.filter(odd).to_pylist())))
    )
