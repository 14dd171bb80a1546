"""Text that a spreadsheet would run as a formula, and the apostrophe that stops it."""

import pyarrow as pa

# Apostrophes in front count too, or taking one away could not be told from the text's own.
_FORMULA = r"'*(?:=|[-+@](?s:.*)[(!|])"


def holds_any(texts: pa.Array, characters: bytes) -> bool:
    """Whether one of these bytes is in the buffer of a text array, which may be a slice of it."""
    data = getattr(texts, "dictionary", texts).buffers()[-1]
    text = data.to_pybytes() if data else b""
    return any(character in text for character in characters)


def guarded(texts: pa.Array) -> pa.Array:
    """The texts, with an apostrophe in front of each formula.

    >>> guarded(pa.array(["=1+1", "+4420", "@SUM(1)", "'=x"])).to_pylist()
    ["'=1+1", '+4420', "'@SUM(1)", "''=x"]
    """
    return _replaced(texts, f"^({_FORMULA})", r"'\1")


def unguarded(texts: pa.Array) -> pa.Array:
    """The texts as they were before `guarded`."""
    return _replaced(texts, f"^'({_FORMULA})", r"\1")


def _replaced(texts: pa.Array, pattern: str, replacement: str) -> pa.Array:
    if not holds_any(texts, b"=(!|"):
        return texts
    from pyarrow.compute import replace_substring_regex

    return replace_substring_regex(texts.cast(pa.large_string()), pattern, replacement)
