"""The structs, types and constants that a pasted header defines.

Only the struct that is asked for is read in full, so the rest of a header may hold any C++.
"""

import re
from collections import defaultdict
from typing import NamedTuple, TypeVar

from opsviz.arguments import brief
from opsviz.dumps.builtin import LIBRARY_STRUCTS, number_type, whole_number
from opsviz.dumps.statements import MAX_DEPTH, Statement, parts, plain_c, statements
from opsviz.dumps.structs import MAX_BYTES, Array, Struct, Type, size_of
from opsviz.words import say

MAX_EXPRESSION = 300
Meaning = TypeVar("Meaning")
# Casts and namespaces, which change no value.
_NO_VALUE = re.compile(
    r"\bstatic_cast *<[\w :]+>|(?<!sizeof)(?<!sizeof )\(u?int\d*(_t)?\)|\b\w+ *::|::"
)
_QUALIFIERS = ("const", "volatile", "mutable", "struct", "class", "enum", "inline", "__gm__")
_NO_FIELD = {"static", "constexpr", "using", "typedef", "friend", "static_assert", "template"}


class Definition(NamedTuple):
    around: Statement  # what stands round the braces: a base, `alignas`, `by_macros`
    members: list[Statement]
    packing: int


class Header:
    def __init__(self, text: str) -> None:
        self.definitions: dict[str, list[Definition]] = defaultdict(list)
        # A name -> the words that stand for it: constants, `#define`, `using` and `typedef`.
        self.meanings: dict[str, list[Statement]] = defaultdict(list)
        self.registered: dict[str, str] = {}  # a key -> its struct's name
        self.assumed: set[str] = set()  # the library's structs that were needed
        self._packings = [8]
        self._structs: dict[tuple[str, int, int], Struct] = {}
        self._scan(plain_c(text))

    def outermost(self) -> list[str]:
        """The structs that may be tiling data and lie inside no other, in the text's order."""
        uses = {
            name: {word for line in (first.around, *first.members) for word in line}
            for name, (first, *_) in self.definitions.items()
            if not name.endswith("CompileInfo") and not _is_tiler(first)
        }
        inner = {word for name, words in uses.items() for word in words - {name}}
        inner |= {said[0][-1] for name, said in self.meanings.items() if name in inner and said[0]}
        outer = [name for name in uses if name not in inner] or list(self.definitions)
        return [name for name in outer if "tiling" in name.lower()] or outer

    def struct(self, name: str, macro_alignment: int = 1, depth: int = 0) -> Struct:
        """`macro_alignment` is given to each struct that is defined by CANN's macros."""
        if (asked := (name, macro_alignment, depth)) not in self._structs:
            around, members, packing = _only(name, self.definitions[name])
            types = self._inherited(name, around, macro_alignment, depth)
            for member in members:
                for field, kind in self._declared(member, macro_alignment, depth):
                    if field in types:
                        raise ValueError(
                            say(
                                "struct {name} has two fields named {field}", name=name, field=field
                            )
                        )
                    types[field] = kind
            alignment = macro_alignment if "by_macros" in around else self._alignas(around)
            packing = 1 if "by_packing" in around else packing
            self._structs[asked] = Struct(name, types, packing, alignment)
        return self._structs[asked]

    def _scan(self, code: str) -> list[Statement]:
        """Note what the statements define, and return those that may declare a field."""
        members = []
        for statement in statements(code):
            statement = self._without_definition(statement)
            match statement:
                case ["#", "pack", given]:
                    self._pack(re.findall(r"\w+", given))
                case ["#", "register", operator, name]:
                    self.registered[operator.rpartition("_")[2]] = name
                case ["#", "define", name, *words] | ["using", name, "=", *words]:
                    self.meanings[name].append(words)
                case ["typedef", *words, name] if words != [name]:
                    self.meanings[name].append(words)
                case _ if {"const", "constexpr"} & {*statement}:
                    self._note_constants(statement)
            if statement:
                members.append(statement)
        return members

    def _without_definition(self, statement: Statement) -> Statement:
        """Note a struct or an enum. `struct Pair {...} pair` goes on as `Pair pair`."""
        body = next((at for at, part in enumerate(statement) if part[0] == "{"), 0)
        starts = [at for at in range(body) if statement[at] in ("struct", "class", "enum")]
        if not starts or "template" in statement:
            return statement
        head, after = statement[starts[0] + 1 : body], statement[body + 1 :]
        around = [*head, *(part for part in after if _is_attribute(part))]
        after = [part for part in after if not _is_attribute(part)]
        names = [part for part in head if not _is_attribute(part) and part not in _QUALIFIERS]
        name = [*(names[:1] if names[:1] != [":"] else []), *after, ""][0]
        if statement[starts[0]] == "enum":
            self.meanings[name].append(head[head.index(":") + 1 :] if ":" in head else ["int"])
            self._note_enumerators(statement[body][1:-1])
        elif not name:
            return statement
        else:
            packing, members = self._packings[-1], self._scan(statement[body][1:-1])
            self.definitions[name].append(Definition(around, members, packing))
        return [*statement[: starts[0]], name, *after] if after else []

    def _note_constants(self, statement: Statement) -> None:
        for piece in _split(statement):
            if "=" in piece[1:]:
                at = piece.index("=", 1)
                self.meanings[piece[at - 1]].append(["(", *piece[at + 1 :], ")"])
            elif len(piece) > 1 and piece[-1][0] == "{":
                self.meanings[piece[-2]].append(piece[-1:])

    def _note_enumerators(self, code: str) -> None:
        start, count = "0", 0
        for name, *given in filter(None, _split(list(parts(code)))):
            start, count = (" ".join(given[1:]), 0) if given else (start, count)
            self.meanings[name].append(["((", start, ")", "+", str(count), ")"])
            count += 1

    def _pack(self, words: list[str]) -> None:
        if "push" in words:
            self._packings.append(self._packings[-1])
        if "pop" in words:
            self._packings = self._packings[:-1] or [8]
        elif words != ["push"]:
            self._packings[-1] = min(self._number(words[-1:] or ["8"], "#pragma pack"), 8)
        if self._packings[-1] not in (1, 2, 4, 8):
            raise ValueError(say("#pragma pack needs a power of two"))

    def _alignas(self, around: Statement) -> int:
        given = around[around.index("alignas") + 1 :][:1] if "alignas" in around else ["1"]
        if (alignment := self._number(given, "alignas")) not in (1, 2, 4, 8):
            raise ValueError(
                say("alignas({alignment}) is not modelled; 1, 2, 4 and 8 are", alignment=alignment)
            )
        return alignment

    def _inherited(self, name: str, around: Statement, macro: int, depth: int) -> dict[str, Type]:
        if ":" not in around:
            return {}
        words = [word for word in around[around.index(":") + 1 :] if word != "public"]
        base = self._type(words, macro, depth)
        # Whether the next field may use a base's last padding depends on how the base is written.
        if not isinstance(base, Struct) or base.fields[-1].span.stop != base.size:
            raise ValueError(
                say("the base of {name} must be a struct that does not end in padding", name=name)
            )
        return dict(base.types)

    def _declared(self, member: Statement, macro: int, depth: int) -> list[tuple[str, Type]]:
        """The fields of `int64_t a = 0, b[2][3]`, and none for a method or a constant."""
        if member == ["#", "if"]:
            raise ValueError(
                say("the struct has an #if inside; paste only the lines that are compiled")
            )
        if member[0] == "#" or _NO_FIELD & {*member} or _is_method(member):
            return []
        fields: list[tuple[str, Type]] = []
        shared: Statement = []
        for piece in _split(member):
            words = piece[: piece.index("=")] if "=" in piece else piece[:]
            sizes = []
            if words and words[-1][0] == "{":
                words.pop()
            while words and words[-1][0] == "[":
                sizes.append(list(parts(words.pop()[1:-1])))
            *own, field = words or [""]
            if not field.isidentifier() or bool(own) == bool(shared) or {*own} & {*"*&", "union"}:
                raise ValueError(
                    say(
                        "cannot read {listed} as a field; bit-fields, pointers, unions and macros "
                        "other than CANN's are not modelled",
                        listed=brief(" ".join(member)),
                    )
                )
            shared = shared or own
            kind = self._type(shared, macro, depth)
            for size in sizes:
                kind = self._array(kind, size, field)
            fields.append((field, kind))
        return fields

    def _type(self, words: Statement, macro: int, depth: int) -> Type:
        if depth > MAX_DEPTH or len(words) > MAX_DEPTH:
            raise ValueError(
                say(
                    "{listed} contains itself, or is nested too deeply",
                    listed=brief(" ".join(words)),
                )
            )
        match _unqualified(words):
            case [name] if name in self.definitions:
                return self.struct(name, macro, depth + 1)
            case [name] if name in self.meanings:
                return self._type(_only(name, self.meanings[name]), macro, depth + 1)
            case [name] if name in LIBRARY_STRUCTS:
                self.assumed.add(name)
                return Struct(name, LIBRARY_STRUCTS[name], alignment=macro)
            case ["array", "<", *inside, ">"] if len(pieces := _split(inside)) == 2:
                return self._array(
                    self._type(pieces[0], macro, depth + 1), pieces[1], say("an array")
                )
            case plain:
                return number_type(plain)

    def _array(self, item: Type, size: Statement, field: str) -> Array:
        length, axes, inner = (
            self._number(size, say("the array size of {field}", field=field)),
            1,
            item,
        )
        while isinstance(inner, Array):
            axes, inner = axes + 1, inner.item
        if length < 1:
            raise ValueError(
                say(
                    "the array size of {field} must be at least 1, got {length}",
                    field=field,
                    length=length,
                )
            )
        if length * size_of(item) > MAX_BYTES or axes > 8:
            raise ValueError(
                say(
                    "{field} is too large: the limit is {max_bytes:,} bytes and 8 axes",
                    field=field,
                    max_bytes=MAX_BYTES,
                )
            )
        return Array(item, length)

    def _number(self, words: Statement, what: str) -> int:
        return whole_number(self._expanded(words, what), what)

    def _expanded(self, words: Statement, what: str, depth: int = 0) -> str:
        """The expression with each constant written out, as C does for a `#define`."""
        text = ""
        for word in re.findall(r"sizeof ?\([\w :]+\)|\w+|.", _NO_VALUE.sub("", " ".join(words))):
            if word.startswith("sizeof") and word.endswith(")"):
                word = str(size_of(number_type(_unqualified(list(parts(word[6:].strip(" ()")))))))
            elif word.isidentifier():
                if word not in self.meanings:
                    raise ValueError(
                        say(
                            "{what} needs {word}, which is unknown; paste its definition",
                            what=what,
                            word=word,
                        )
                    )
                if depth == MAX_DEPTH:
                    raise ValueError(
                        say("{what} needs {word}, which is defined by itself", what=what, word=word)
                    )
                word = self._expanded(_only(word, self.meanings[word]), what, depth + 1)
            text += word
            if len(text) > MAX_EXPRESSION:
                raise ValueError(say("{what} is too long an expression", what=what))
        return text


def _split(statement: Statement) -> list[Statement]:
    """At each comma that is not inside `<...>`."""
    pieces: list[Statement] = [[]]
    opened, in_value = 0, False
    for part in statement:
        if part == "," and not opened:
            pieces.append([])
            in_value = False
            continue
        pieces[-1].append(part)
        in_value |= part == "="
        opened += 0 if in_value else (part == "<") - (part == ">")
    return pieces


def _unqualified(words: Statement) -> Statement:
    """`const std::int32_t` as `int32_t`."""
    pairs = zip(words, [*words[1:], ""], strict=False)
    return [word for word, after in pairs if "::" not in (word, after) and word not in _QUALIFIERS]


def _is_attribute(part: str) -> bool:
    return part in ("by_macros", "by_packing", "alignas") or part[0] == "("


def _is_method(member: Statement) -> bool:
    """Not a macro in capitals, nor `alignas(8) int a`: those may hide fields, and are refused."""
    at = next((at for at, part in enumerate(member) if part[0] in "(="), 0)
    if "virtual" in member or not at or member[at] == "=":
        return "operator" in member
    name, after = member[at - 1], member[at + 1 :]
    hidden = name == "alignas" or name.startswith("__") or member[at][1:].lstrip()[0] == "*"
    is_macro = at == 1 and not any(part[0] in "{=" for part in after) and name.isupper()
    return not hidden and not is_macro


def _is_tiler(definition: Definition) -> bool:
    code = " ".join(part for member in definition.members for part in member)
    return bool(re.search(r"\b(virtual|override|TilingContext)\b", code))


def _only(name: str, meanings: list[Meaning]) -> Meaning:
    if any(other != meanings[0] for other in meanings):
        raise ValueError(
            say("the text defines {name} in two ways; paste only the one that is meant", name=name)
        )
    return meanings[0]
