"""A stored format: releases 0.1.0 and 0.2.0 saved verdicts and headings only as their text."""

import re
from collections.abc import Iterator
from html import unescape
from typing import Any

_VERDICT = re.compile(r"^(\w+): (passed|failed|not attempted)(?: yet)?\r?$", re.MULTILINE)
_MISTAKE = re.compile(r"<b>A likely cause:</b> (.*?)</div>", re.DOTALL)


def verdicts(output: dict[str, Any]) -> Iterator[dict[str, str]]:
    kinds = ("text/plain", "text/html")
    plain, html = (output.get("data", {}).get(kind, output.get("text", "")) for kind in kinds)
    for name, status in _VERDICT.findall(plain):
        cause = _MISTAKE.search(html)
        mistake = unescape(re.sub(r"</?code>", "`", cause[1])) if cause else ""
        yield {"name": name, "status": status, "mistake": mistake}


def opens_deeper(cell: dict[str, Any]) -> bool:
    return cell["cell_type"] == "markdown" and bool(re.match(r"#+ Deeper", cell["source"]))


def opens_kept_work(cell: dict[str, Any]) -> bool:
    return cell["source"] == "## Your work on cells that no longer exist"
