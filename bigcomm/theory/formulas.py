"""Read a formula from text, over numbers or over orders of magnitude.

The text is parsed to a tree and only its arithmetic is followed; it never runs as code.
"""

import ast
import math
from collections.abc import Callable, Mapping
from typing import Any

from bigcomm.errors import ParameterError
from bigcomm.theory.orders import Exponent, Order

MAX_LENGTH = 2000

Value = Any  # a float, an Exponent or an Order; they share the arithmetic operators


def read(text: str, names: Mapping[str, Value]) -> Value:
    """The value of a formula, given the values of its names."""
    if len(text) > MAX_LENGTH:
        raise ParameterError(f"a formula may have {MAX_LENGTH} characters, not {len(text)}")
    try:
        tree = ast.parse(" ".join(text.replace("^", "**").split()), mode="eval")
        return _value(tree.body, names)
    except (SyntaxError, ValueError, ArithmeticError, RecursionError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else error
        raise ParameterError(f"cannot read the formula {text!r}: {reason}") from None


def _value(node: ast.expr, names: Mapping[str, Value]) -> Value:
    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number)
        case ast.Name(id=name) if name in names:
            return names[name]
        case ast.Name(id=name):
            raise ValueError(f"define {name} by a keyword, or use one of {', '.join(names)}")
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -1 * _value(operand, names)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(left, names), _value(right, names))
        case ast.Call(func=ast.Name(id=name), args=[operand], keywords=[]) if name in _OF_ONE:
            return _OF_ONE[name](_value(operand, names))
        case ast.Call(func=ast.Name(id=name), args=[a, b], keywords=[]) if name in _OF_TWO:
            return _OF_TWO[name](_value(a, names), _value(b, names))
    allowed = "numbers, names, + * / ^, sqrt(x), log(x), O(x), max(x, y) and min(x, y)"
    raise ValueError(f"{ast.unparse(node)} is not allowed; use {allowed}")


def _power(base: Value, exponent: Value) -> Value:
    if isinstance(base, float) and isinstance(exponent, int | float):
        return math.pow(base, exponent)
    return Order.of(base) ** exponent


def _inverse(value: Value) -> Value:
    if value == 0:
        raise ValueError("it divides by zero")
    return value.inverse() if isinstance(value, Exponent) else _power(value, -1)


def _log(value: Value) -> Value:
    return math.log(value) if isinstance(value, float) else Order.of(value).log()


def _larger(a: Value, b: Value) -> Value:
    return max(a, b) if isinstance(a, float) and isinstance(b, float) else Order.of(a) + b


_OPERATORS: dict[type, Callable[[Value, Value], Value]] = {
    ast.Add: lambda a, b: a + b,
    ast.Sub: lambda a, b: a + -1 * b,
    ast.Mult: lambda a, b: a * b,
    ast.Div: lambda a, b: a * _inverse(b),
    ast.Pow: _power,
}
_OF_ONE: dict[str, Callable[[Value], Value]] = {
    "sqrt": lambda value: _power(value, 0.5),
    "log": _log,
    "O": lambda value: value,
}
_OF_TWO: dict[str, Callable[[Value, Value], Value]] = {
    "max": _larger,
    "min": lambda a, b: _inverse(_larger(_inverse(a), _inverse(b))),
}
