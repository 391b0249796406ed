"""Loops, and the two things that pyasc 1.1.1 gets wrong about the variables that they change.

1. It finds a variable's uses by its starting value, and so catches any other name of that value.
2. At a turn's end it updates the variables one by one, and so loses one that takes another's old
   value. It simplifies arithmetic first, so `b = (a + b) - b` is lost too.

No list of spellings could be complete. So we watch the values themselves while the loop runs.
"""

import ast
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from opsviz.asc.language.scalars import whole
from opsviz.asc.language.syntax import called, changed_in_place, names_in
from opsviz.asc.language.values import Value
from opsviz.words import say


class Turns(NamedTuple):
    numbers: range
    unrolled: bool
    before: Callable[[int], None] | None = None  # what happens at the start of each turn


def run_time_range(*bounds: Any) -> Turns:
    """What `range` means in a kernel: a loop in the emitted code, which counts upwards."""
    numbers = range(*(whole(say("a bound of range"), bound) for bound in bounds))
    if numbers.step < 0:
        raise ValueError(
            say("pyasc's loop would not run with a negative step: count up, and use n - 1 - i")
        )
    return Turns(numbers, unrolled=False)


def static_range(*bounds: int) -> Turns:
    """A loop that pyasc unrolls, so its bounds and its variable are constants."""
    return Turns(range(*bounds), unrolled=True)


class Loop:
    """One run of a loop that changes the variables `changed`, and whose body names `read`."""

    def __init__(
        self,
        changed: tuple[str, ...],
        read: tuple[str, ...],
        handovers: tuple[tuple[str, str], ...],
        variables: Mapping[str, Any],
    ) -> None:
        for name in changed:
            for other in (*changed, *read):
                held = _values_in(variables.get(other))
                if other != name and any(value is variables[name] for value in held):
                    raise ValueError(
                        say(
                            "{name} and {other} start as one value, so pyasc would change both in "
                            "this loop: add + 0 where one is copied from the other, or [0:] to a "
                            "tensor",
                            name=name,
                            other=other,
                        )
                    )
        self.changed, self.suspects = changed, set(handovers)
        self.old: dict[str, object] = {}
        self.moved: set[str] = set()

    def turn(self, *values: Value) -> list[Value]:
        """One turn in which a's new value is not b's old one proves that a does not take it."""
        if self.suspects:
            old, new = self.old, {n: v.content() for n, v in zip(self.changed, values, strict=True)}
            if old:
                self.suspects = {(a, b) for a, b in self.suspects if new[a] == old[b]}
                self.moved |= {name for name in new if new[name] != old[name]}
            self.old = new
        return [value.renewed(branched=False) for value in values]

    def end(self, *values: Value) -> list[Value]:
        self.turn(*values)
        for taker, giver in sorted(self.suspects):
            if giver in self.moved:
                raise ValueError(
                    say(
                        "in this loop {taker} takes the old value of {giver}, which changes too, "
                        "and pyasc would lose it: work both out from the loop's own variable, as "
                        "in side = i % 2, or keep them in a tensor with set_value",
                        taker=taker,
                        giver=giver,
                    )
                )
        return [value.renewed(branched=True) for value in values]


def handovers(body: list[ast.stmt], changed: set[str]) -> tuple[tuple[str, str], ...]:
    """Each (a, b) where a may end a turn with b's old value. One that only grows cannot."""
    sources: dict[str, set[str]] = {}
    replaced = set()
    for node in (node for statement in body for node in ast.walk(statement)):
        match node:
            case ast.AugAssign(ast.Name(name), ast.Add() | ast.Sub(), value):
                sources.setdefault(name, set()).update(_sources(value))
            case ast.Assign([ast.Name(name)], ast.BinOp(ast.Name(left), ast.Add(), value)) if (
                left == name
            ):
                sources.setdefault(name, set()).update(_sources(value))
            case ast.Assign() | ast.AnnAssign() | ast.AugAssign() | ast.Expr():
                lists = filter(None, map(changed_in_place, ast.walk(node)))
                for target in (*names_in(ast.Store, node), *names_in(ast.Load, *lists)):
                    replaced.add(target.id)
                    sources.setdefault(target.id, set()).update(_sources(node))
    pairs = []
    for name in sorted(changed):
        reached = list(sources.get(name, ()))
        for source in reached:
            reached += sources.get(source, set()).difference(reached)
        if name in replaced or name in reached:
            pairs += [
                (name, other) for other in sorted(changed) if other != name and other in reached
            ]
    return tuple(pairs)


def _sources(node: ast.AST) -> set[str]:
    """The names whose value may come through. None does through memory or a comparison."""
    if isinstance(node, ast.Compare) or called(node) == "get_value":
        return set()
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    return set().union(*map(_sources, ast.iter_child_nodes(node)))


def _values_in(held: Any) -> Iterator[Value]:
    if isinstance(held, Value):
        yield held
    elif isinstance(held, list | tuple):
        for part in held:
            yield from _values_in(part)
