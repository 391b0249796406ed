"""What a header uses without defining it: C's number types and arithmetic, and CANN's structs."""

import ast
import operator
import re
from collections.abc import Callable

from opsviz.arguments import INT64_MAX, brief
from opsviz.dumps.structs import FORMATS
from opsviz.words import say

# Sizes are those of 64-bit Linux, where tilers run.
_INTEGERS = {"char": "int8", "short": "int16", "": "int32", "long": "int64", "long long": "int64"}
_OTHER_NAMES = {"size_t": "uint64", "float16_t": "half", "float32_t": "float", "_Bool": "bool"}

# The matmul library's struct, as in CANN's matmul_tilingdata.h. A pasted definition replaces it.
_CUBE_FIELDS = """
    usedCoreNum M N Ka Kb singleCoreM singleCoreN singleCoreK baseM baseN baseK depthA1 depthB1
    stepM stepN isBias transLength iterateOrder shareMode shareL1Size shareL0CSize shareUbSize
    batchM batchN singleBatchM singleBatchN stepKa stepKb depthAL1CacheUB depthBL1CacheUB
    dbL0A dbL0B dbL0C ALayoutInfoB ALayoutInfoS ALayoutInfoN ALayoutInfoG ALayoutInfoD
    BLayoutInfoB BLayoutInfoS BLayoutInfoN BLayoutInfoG BLayoutInfoD
    CLayoutInfoB CLayoutInfoS1 CLayoutInfoN CLayoutInfoG CLayoutInfoS2 BatchNum mxTypePara
"""
LIBRARY_STRUCTS = {"TCubeTiling": dict.fromkeys(_CUBE_FIELDS.split(), "int32")}

_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.Mod: operator.mod,
    ast.LShift: lambda number, places: number << min(places, 64),
    ast.RShift: operator.rshift,
}


def number_type(words: list[str]) -> str:
    """`uint32_t` or `unsigned int` as "uint32"."""
    text = " ".join(words)
    if (name := _OTHER_NAMES.get(text, text.removesuffix("_t"))) in FORMATS:
        return name
    size = " ".join(word for word in words if word not in ("signed", "unsigned", "int"))
    if not words or size not in _INTEGERS:
        raise ValueError(
            say(
                "unknown type {text}; if it is a struct, paste its definition too", text=brief(text)
            )
        )
    return "u" * ("unsigned" in words) + _INTEGERS[size]


def whole_number(expression: str, what: str) -> int:
    """The value of a C expression in which only numbers are left."""
    bare = re.sub(r"(?<=[0-9a-fA-F])[uUlL]+\b", "", expression).translate({123: "(", 125: ")"})
    try:
        if re.fullmatch(r"(0[xX][0-9a-fA-F]+\b|[0-9]+\b|[-+*/%<>() ])+", bare):
            return _value(ast.parse(bare.strip(), mode="eval").body)
    except (SyntaxError, ArithmeticError):
        pass
    raise ValueError(
        say(
            "{what} is unknown: cannot work out {expression}",
            what=what,
            expression=brief(expression),
        )
    )


def _value(node: ast.expr) -> int:
    match node:
        case ast.Constant(int(number)):
            pass
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            number = _OPERATORS[type(sign)](_value(left), _value(right))
        case _:
            raise SyntaxError
    # C and Python divide negative numbers differently.
    if not 0 <= number <= INT64_MAX:
        raise OverflowError
    return number
