"""A finished picture: one SVG, with its hover layer and its still."""

import base64
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from html import escape

from opsviz.draw.figure import MUTED, SMALL_SIZE, TEXT_SIZE, Figure, Key, as_markup, outline
from opsviz.draw.palette import PAPER
from opsviz.draw.text import SANS, wrap
from opsviz.words import Spoken

MARGIN = 12
NOTE_LINE = 18
NARROWEST_NOTE = 560
# In a narrow window a picture shrinks until its small text is 11 pixels high. Then it scrolls.
LEAST_SCALE = 0.92

# Hover is pure CSS, so it needs no kernel. A glow's parts are hidden one by one, since Chromium
# lays out the contents of a hidden <g>. A rule with :root matches only where the SVG is a document
# of its own (a still, or a saved file) and so cannot see JupyterLab's variables.
STYLE = (
    ".ov-svg{color:var(--jp-content-font-color0,#16191d);max-width:100%;height:auto}"
    ".ov-svg .ov-spot{cursor:pointer}"
    ".ov-svg .ov-glow>*{display:none;pointer-events:none}"
    ".ov-svg .ov-glow path{fill-opacity:.1;stroke:currentColor;stroke-width:1.8}"
    ".ov-svg .ov-glow path:first-child{stroke-width:3}"
    ".ov-svg .ov-spot:hover+.ov-glow>*,.ov-svg .ov-spots:not(:hover) .ov-pinned+.ov-glow>*"
    "{display:inline}"
    ".ov-svg .ov-spots:hover~.ov-prompt,.ov-svg:root .ov-prompt{display:none}"
    "@media screen and (prefers-color-scheme:dark)"
    "{.ov-svg:root{--jp-layout-color0:#111;--jp-content-font-color0:#f2f2f2}}"
)


def spot_name(key: Key) -> str:
    return ",".join(map(str, key))


class Picture:
    """A figure with a one-sentence text alternative, which should state its point.

    `links` are pairs of spots that light each other; `notes` are written under the picture while
    their spot is pointed at; `pinned` is lit while nothing is; `prompt` shows when nothing is lit.
    """

    def __init__(
        self,
        figure: Figure,
        alt: str,
        links: Iterable[tuple[Key, Key]] = (),
        notes: Mapping[Key, str] | None = None,
        pinned: Key | None = None,
        prompt: str = "",
    ) -> None:
        self.figure, self.alt, self.pinned, self.prompt = figure, alt, pinned, prompt
        self.notes = {**figure.notes, **(notes or {})}
        self.partners: dict[Key, list[Key]] = defaultdict(list)
        for one, other in (*figure.links, *links):
            if one in figure.spots and other in figure.spots:
                self.partners[one].append(other)
                self.partners[other].append(one)

    def __repr__(self) -> str:
        return f"<Picture: {self.alt}>"

    def _repr_html_(self) -> str:
        """The one form of a picture that JupyterLab shows in an untrusted notebook."""
        data = "data:image/svg+xml;base64," + base64.b64encode(self.svg.encode()).decode()
        style = f"min-width:{math.ceil(self.size[0] * LEAST_SCALE)}px"
        return f'<img class="ov-picture" alt="{escape(self.alt)}" style="{style}" src="{data}">'

    @property
    def svg(self) -> str:
        """A complete SVG document."""
        return self.markup(f"<style>{STYLE}</style>")

    @property
    def size(self) -> tuple[int, int]:
        """Width and height in pixels, with the margins and the room for notes."""
        lines = max(map(len, self._note_lines.values()), default=bool(self.prompt))
        width = self._note_width if lines else self.figure.width
        height = self.figure.height + (lines * NOTE_LINE + 10 if lines else 0)
        return math.ceil(width) + 2 * MARGIN, math.ceil(height) + 2 * MARGIN

    def markup(self, style: str = "") -> str:
        """The SVG, for a page that already has STYLE."""
        figure, (width, height) = self.figure, self.size
        left, top = math.floor(figure.left) - MARGIN, math.floor(figure.top) - MARGIN
        # Without it, a browser may draw Chinese with the letter forms of Japanese.
        language = f' lang="{Spoken.language}"' if Spoken.language != "en" else ""
        prompt = ""
        if self.pinned not in figure.spots and self.prompt:
            prompt = (
                f'<g class="ov-prompt" font-size="{SMALL_SIZE}" fill-opacity="{MUTED}">'
                f"{self._footer([self.prompt])}</g>"
            )
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" class="ov-svg" role="img"{language} '
            f'aria-label="{as_markup(self.alt)}" width="{width}" height="{height}" '
            f'viewBox="{left} {top} {width} {height}" font-family="{SANS}" '
            f'font-size="{TEXT_SIZE}" fill="currentColor">{style}'
            f'<rect x="{left}" y="{top}" width="{width}" height="{height}" fill="{PAPER}"/>'
            f"{''.join(figure.parts)}{self._hover_layer()}{prompt}</svg>"
        )

    @property
    def _note_width(self) -> float:
        return max(self.figure.width, NARROWEST_NOTE)

    @cached_property
    def _note_lines(self) -> dict[Key, list[str]]:
        spots, width = self.figure.spots, self._note_width
        return {key: wrap(note, width) for key, note in self.notes.items() if key in spots}

    def _footer(self, lines: list[str]) -> str:
        x, y = self.figure.left, self.figure.bottom + 24
        return "".join(
            f'<text x="{x:.5g}" y="{y + place * NOTE_LINE:.5g}">{as_markup(line)}</text>'
            for place, line in enumerate(lines)
        )

    def _hover_layer(self) -> str:
        shapes = {key: outline([rect]) for key, rect in self.figure.spots.items()}
        spots = []
        for key, shape in shapes.items():
            partners = "".join(map(shapes.__getitem__, self.partners.get(key, ())))
            spots.append(
                f'<path class="ov-spot{" ov-pinned" * (key == self.pinned)}" '
                f'data-spot="{escape(spot_name(key))}" d="{shape}" fill-opacity="0"/>'
                f'<g class="ov-glow"><path d="{shape}"/><path d="{partners}"/>'
                f"{self._footer(self._note_lines.get(key, []))}</g>"
            )
        return f'<g class="ov-spots">{"".join(spots)}</g>' if spots else ""
