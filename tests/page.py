"""The browser's side of drawing ahead, for tests that have no browser."""

from opsviz.draw.picture import spot_name


class Page:
    def __init__(self, explorer):
        self.explorer, self.canvas = explorer, explorer._canvas
        self.name, self.kept, self.edition, self.more = "", {}, None, False
        self.canvas.send = self._receive
        self.canvas.observe(lambda change: self._adopt(change.new["edition"]), "shown")

    def tell(self, **message):
        self.explorer._receive(self.canvas, message, None)

    def approach(self, name, caret=None):
        self.caret = caret
        self.tell(ahead=name, caret=caret)

    def pause(self):
        while self.more:
            self.tell(ahead=self.name, caret=self.caret)

    def move(self, name, position, value):
        """Move a control. Gives the markup shown before Python answers, if there is any."""
        at_once = self.kept.get(position) if name == self.name else None
        self.explorer.controls[name].value = value
        return at_once

    def click(self, spot):
        """Point at a spot, then click. Gives the markup shown before Python answers, if any."""
        self.for_click = None
        self.tell(spot=spot_name(spot), ahead_of_click=True)
        self.tell(spot=spot_name(spot))
        return self.for_click

    def _adopt(self, edition):
        if edition != self.edition:
            self.kept, self.edition = {}, edition

    def _receive(self, message):
        if "click" in message:
            self.for_click = message["click"]["markup"]
            return
        self._adopt(message["edition"])
        self.kept.update(message["frames"])
        self.name, self.more = message["name"], message["more"]
