"""A saved notebook as one self-contained HTML page, with no script and no network request."""

import re
from collections.abc import Collection, Sequence
from html import escape
from pathlib import Path
from typing import Any

from math_core import LatexToMathML
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from opsviz.course import refresh
from opsviz.draw import cards
from opsviz.draw.picture import STYLE
from opsviz.exercises import Exercise, exercise
from opsviz.exercises.progress import checked_names
from opsviz.words import Spoken, say

_CSS = (Path(__file__).parent / "pages.css").read_text(encoding="utf-8")
_STILL_IMAGE = re.compile(rf"<img [^>]*{refresh.STILL.pattern}>")
_NOTEBOOK_LINK = re.compile(r'<a href="(?:\./)?(\w+)\.ipynb(#[^"]*)?"[^>]*>(.*?)</a>', re.DOTALL)
_MATHML = LatexToMathML()


class _Renderer(IPythonRenderer):
    def block_math(self, body: str) -> str:
        return _MATHML.convert_with_local_state(body, displaystyle=True)

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(rf"\begin{{{name}}}{body}\end{{{name}}}")

    def inline_math(self, body: str) -> str:
        return _MATHML.convert_with_local_state(body, displaystyle=False)


def markdown(text: str) -> str:
    return MarkdownWithMath(renderer=_Renderer(escape=False, exclude_anchor_links=False)).render(
        text
    )


class Lesson:
    """A notebook begins with its title and, in bold, its question."""

    def __init__(self, path: Path) -> None:
        self.file = f"{path.stem}.html"
        self.cells = refresh.read(path).cells
        heading, _, rest = self.cells[0].source.partition("\n")
        question = re.match(r"\s*\*\*(.*?)\*\*", rest, re.DOTALL)
        self.title, self.question = heading.removeprefix("# "), question[1] if question else ""

    def link(self, form: str = "{}") -> str:
        return f'<a href="{self.file}">{form.format(escape(self.title))}</a>'


def index_page(lessons: Sequence[Lesson], instructor: bool) -> str:
    rows = "".join(
        f"<tr><td>{one.link()}</td><td>{cards.prose(one.question)}</td></tr>" for one in lessons
    )
    opening = say(
        "How Ascend NPU operators work: their maths, and how a chip shares it out among its "
        "cores.\n\nThis is the reading copy. Each explorer is shown at one setting; point at its "
        "cells to see how they are related. To move the sliders and check your answers, install "
        "the course and run `opsviz lab`."
    )
    header = f"<tr><th>{say('Lesson')}</th><th>{say('The question')}</th></tr>"
    closing = markdown(say("opsviz is independent of Huawei."))
    body = f"<h1>opsviz</h1>{markdown(opening)}<table>{header}{rows}</table>{closing}"
    return _document(say("Contents"), body, "", instructor)


def lesson_page(lessons: Sequence[Lesson], place: int, instructor: bool) -> str:
    lesson = lessons[place]
    links = [
        lessons[place - 1].link("← {}") if place else "<span></span>",
        f'<a href="index.html">{say("Contents")}</a>',
        lessons[place + 1].link("{} →") if place + 1 < len(lessons) else "<span></span>",
    ]
    body = "\n".join(
        markdown(cell.source) if cell.cell_type == "markdown" else _code_cell(cell, instructor)
        for cell in lesson.cells
    )
    body = _with_page_links(body, {one.file for one in lessons})
    body = body.replace("<table", '<div class="wide"><table').replace("</table>", "</table></div>")
    body = f'<div class="page-{Path(lesson.file).stem}">{body}</div>'
    return _document(lesson.title, body, f"<nav>{''.join(links)}</nav>", instructor)


def _with_page_links(body: str, files: Collection[str]) -> str:
    """A link to a lesson that was not exported becomes plain text."""

    def link(found: re.Match[str]) -> str:
        stem, anchor, text = found.groups("")
        return f'<a href="{stem}.html{anchor}">{text}</a>' if f"{stem}.html" in files else text

    return _NOTEBOOK_LINK.sub(link, body)


def _document(title: str, body: str, navigation: str, instructor: bool) -> str:
    notice = say("Instructor's edition, with solutions")
    edition = f'<p class="edition">{notice}</p>' * instructor
    styles = _CSS + STYLE + HtmlFormatter().get_style_defs(".highlight")
    return (
        f'<!doctype html>\n<html lang="{Spoken.language}"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>{escape(title)} · opsviz</title>'
        f'<style>{styles}</style></head><body class="{"instructor" * instructor}">'
        f"{navigation}{edition}<main>{body}</main>{navigation}</body></html>\n"
    )


def _code_cell(cell: Any, instructor: bool) -> str:
    parts = [highlight(cell.source, PythonLexer(), HtmlFormatter())]
    parts += [f'<div class="output">{_output(output)}</div>' for output in cell.outputs]
    help_texts = (_help(exercise(name), instructor) for name in checked_names(cell))
    return f'<div class="cell">{"".join(parts)}</div>{"".join(help_texts)}'


def _output(output: Any) -> str:
    data = output.get("data", {"text/plain": output.get("text", "")})
    if "text/html" in data:
        # Hover works only in inline SVG.
        return _STILL_IMAGE.sub(refresh.still_svg, data["text/html"])
    if "text/markdown" in data:
        return markdown(data["text/markdown"])
    return f"<pre>{escape(data['text/plain'])}</pre>"


def _help(task: Exercise, instructor: bool) -> str:
    hints = ""
    for number, hint in reversed(list(enumerate(task.hints, 1))):
        title = say("Hint {number}", number=number)
        hints = f"<details><summary>{title}</summary>{markdown(hint)}{hints}</details>"
    if not instructor:
        return hints
    mistakes = markdown("\n".join(f"- {explanation}" for explanation in task.mistakes))
    return (
        f'{hints}<aside class="solution"><b>{say("Solution")}</b>{markdown(task.solution().data)}'
        f"<b>{say('What the checker says to known mistakes')}</b>{mistakes}</aside>"
    )
