"""Measures a lesson's main path: what stands before "Deeper", without folded text."""

import json
import re
from typing import NamedTuple

FOLDED = re.compile(r"</summary>.*?</details>", re.DOTALL)
EXPLORER = re.compile(r"\b(?:explore|stepper)\(")
MARKUP = re.compile(r"\]\([^)]*\)|</?[a-z]+[^>]*>")


class MainPath(NamedTuple):
    words: int
    exercises: int
    explorers: int
    pictures: int
    words_before_picture: int
    minutes: int


def main_cells(notebook):
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and re.match(r"#+ Deeper", cell.source):
            return
        yield cell


def words(cell):
    text = MARKUP.sub(" ", FOLDED.sub(" ", cell.source)) if cell.cell_type == "markdown" else ""
    return sum(bool(re.search(r"\w", word)) for word in text.split())


def has_picture(cell):
    return "image/svg+xml" in json.dumps(cell.get("outputs", []))


def main_path(notebook):
    cells = list(main_cells(notebook))
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    total, exercises, explorers = (
        sum(map(words, cells)),
        code.count(".check("),
        len(EXPLORER.findall(code)),
    )
    first = next((n for n, cell in enumerate(cells) if has_picture(cell)), len(cells))
    minutes = total / 50 + 5 * exercises + 4 * explorers
    pictures = sum(map(has_picture, cells))
    before = sum(map(words, cells[:first]))
    return MainPath(total, exercises, explorers, pictures, before, -int(-minutes // 5) * 5)
