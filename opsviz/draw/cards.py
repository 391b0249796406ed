"""Small HTML cards for plans and exercise feedback.

Text arguments are escaped; `parts` are HTML made here. Only inline styles are used, because
JupyterLab removes style sheets from an untrusted notebook.
"""

import re
from collections.abc import Iterable, Mapping
from html import escape

from opsviz.draw.palette import BAD, NEUTRAL


def card(title: str, *parts: str, colour: str = NEUTRAL) -> str:
    style = f"border-left:4px solid {colour};padding:6px 14px;max-width:800px;line-height:1.5"
    heading = f"<b>{escape(title)}</b>"
    return f'<div class="ov-card" style="{style}">{heading}{"".join(parts)}</div>'


def prose(text: str) -> str:
    """Escaped text in which `backticks` mark code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text, quote=False))


def paragraph(text: str) -> str:
    return f'<div style="margin-top:4px">{prose(text)}</div>'


def alert(title: str, text: str) -> str:
    style = f"border:2px solid {BAD};border-radius:4px;padding:4px 10px;margin-top:6px"
    return f'<div style="{style}"><b>{escape(title)}:</b> {prose(text)}</div>'


def code(text: str) -> str:
    style = "margin:6px 0 6px 12px;white-space:pre-wrap;word-break:normal;overflow-wrap:anywhere"
    return f'<pre style="{style}">{escape(text)}</pre>'


def facts(values: Mapping[str, object]) -> str:
    pairs = (f"{escape(name)} <b>{escape(str(value))}</b>" for name, value in values.items())
    return f'<div style="margin-top:4px">{" &nbsp;·&nbsp; ".join(pairs)}</div>'


def numbered(sentences: Iterable[str]) -> str:
    items = "".join(f"<li>{prose(sentence)}</li>" for sentence in sentences)
    return f'<ol style="margin:6px 0">{items}</ol>'


def folded(summary: str, *parts: str) -> str:
    return f"<details><summary>{escape(summary)}</summary>{''.join(parts)}</details>"


def table(values: Mapping[str, object]) -> str:
    cell = '<td style="text-align:left;padding:1px 10px">'
    rows = (
        f"<tr>{cell}{escape(name)}</td>{cell}{escape(str(value))}</td></tr>"
        for name, value in values.items()
    )
    return f'<table style="margin-left:12px">{"".join(rows)}</table>'
