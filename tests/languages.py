"""Speaking another language for a while, in a process that other tests share."""

import contextlib
import sys

import opsviz
from opsviz import catalogue
from opsviz.course import source
from opsviz.words import speaking


def notebooks(language):
    with speaking(language):
        return source.notebooks()


@contextlib.contextmanager
def spoken(language):
    """Afterwards the lessons' English modules are back, as other tests have imported them."""
    modules = {name: one for name, one in sys.modules.items() if name.startswith("opsviz.lessons")}
    registered = [dict(items) for items in catalogue._CATALOGUES]
    opsviz.language(language)
    try:
        yield
    finally:
        if language != "en":
            opsviz.language("en")
            sys.modules.update(modules)
            vars(opsviz)["lessons"] = modules.get("opsviz.lessons")
            for items, before in zip(catalogue._CATALOGUES, registered, strict=False):
                items.update(before)
