"""Pasted C++ as a list of statements. CANN's macros and the directives become statements too."""

import re
from collections.abc import Iterator

from opsviz import arguments
from opsviz.words import say

MAX_CHARACTERS = 200_000
MAX_DEPTH = 32

Statement = list[str]
"""Words and marks. A pair of brackets, with all that is inside, counts as one."""

_IGNORED = re.compile(r"""//.*|/\*[\s\S]*?(\*/|\Z)|"(\\.|[^"\\\n])*"?|'(\\.|[^'\\\n])'""")
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w*)(.*)", re.MULTILINE)
_WORD = re.compile(r"::|<<|>>(?=\s*[0-9(])|\w+|\S")
_PART = r"([^,;]{1,200})"
_REWRITES = {
    r"\bBEGIN_TILING_DATA_DEF\s*\((\s*\w+\s*)\)": r";struct by_macros \1 {",
    rf"\bTILING_DATA_FIELD_DEF_ARR\s*\({_PART},{_PART},(\s*\w+\s*)\)": r"\1 \3[\2];",
    rf"\bTILING_DATA_FIELD_DEF(?:_STRUCT)?\s*\({_PART},(\s*\w+\s*)\)": r"\1 \2;",
    r"\bEND_TILING_DATA_DEF\b(\s*\(\s*\))?": "};",
    r"\bREGISTER_TILING_DATA_CLASS\s*\((\s*\w+\s*),(\s*\w+\s*)\)": r";#register \1 \2;",
    r"\b__attribute__\s*\(\(\s*(?:__)?packed(?:__)?\s*\)\)": " by_packing ",
    r"\b__attribute__\s*\(\(\s*(?:__)?aligned(?:__)?\s*(\(\s*\w+\s*\))\s*\)\)": r" alignas\1 ",
    r"\bnamespace\b[\w\s:]{0,200}\{|\bextern\s*\{|\b(public|private|protected)\s*:(?!:)": ";",
    r"\[\[\w+\]\]": " ",
}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def plain_c(text: str) -> str:
    """Without comments, strings and namespaces. Each directive that matters ends in `;`."""
    if not isinstance(text, str):
        raise ValueError(say("struct_text must be text, got {text}", text=arguments.brief(text)))
    if len(text) > MAX_CHARACTERS:
        raise ValueError(
            say(
                "the struct's text is too long: {count:,} characters, and the limit is "
                "{max_characters:,}",
                count=len(text),
                max_characters=MAX_CHARACTERS,
            )
        )
    lines = "\n".join(text.replace("\ufeff", "").replace("\xa0", " ").splitlines())
    code = _DIRECTIVE.sub(_directive, _IGNORED.sub(" ", lines.replace("\\\n", "")))
    for pattern, plain in _REWRITES.items():
        code = re.sub(pattern, plain, code)
    return code


def statements(code: str) -> Iterator[Statement]:
    """A statement ends at `;`, or with the body of a function."""
    statement: Statement = []
    is_function = has_value = False
    for part in parts(code):
        if part[0] == "(" and not has_value and statement[-1:] != ["alignas"]:
            is_function = True
        is_function |= part == "operator"
        has_value |= part == "="
        if part in ("struct", "class", "enum"):  # what stood before was a macro with no `;`
            is_function = False
        if part != ";":
            statement.append(part)
        if part == ";" or (part[0] == "{" and is_function):
            if statement:
                yield statement
            statement, is_function, has_value = [], False, False
    if statement:
        yield statement


def parts(code: str) -> Iterator[str]:
    awaited: list[str] = []
    start = 0
    for word in _WORD.finditer(code):
        if not awaited:
            start = word.start()
        if word[0] in _CLOSERS:
            awaited.append(_CLOSERS[word[0]])
            if len(awaited) > MAX_DEPTH:
                raise ValueError(
                    say(
                        "the struct's text nests brackets over {max_depth} deep",
                        max_depth=MAX_DEPTH,
                    )
                )
        elif word[0] in _CLOSERS.values():
            if not awaited:
                yield ";"  # the end of a namespace
                continue
            if word[0] != awaited[-1]:
                break
            awaited.pop()
        if not awaited:
            yield code[start : word.end()]
    if awaited:
        end = say("} or END_TILING_DATA_DEF") if awaited[-1] == "}" else awaited[-1]
        raise ValueError(say("the struct's text is cut short: it lacks a closing {end}", end=end))


def _directive(line: re.Match[str]) -> str:
    kind, rest = line.groups()
    if kind == "define" and re.match(r"\s+\w+\s+[^\s;{}][^;{}]*$", rest):
        return f";#define {rest};"
    if kind == "pragma" and rest.lstrip().startswith("pack"):
        return f";#{rest};"
    return ";#if;" if kind.startswith(("if", "el")) else ""
