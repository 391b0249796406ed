"""The browser's side of drawing ahead, for tests that have no browser."""


class Page:
    def __init__(self, explorer):
        self.explorer, self.canvas = explorer, explorer._canvas
        self.kept, self.edition, self.more = {}, None, False
        self.canvas.send = self._receive
        self.canvas.observe(lambda change: self._receive(change["new"]), "shown")

    def approach(self, name):
        self.explorer._receive(self.canvas, {"look_ahead": name}, None)

    def pause(self):
        while self.more:
            self.explorer._receive(self.canvas, {"more": True}, None)

    def move(self, name, position, value):
        """Move a control. Gives the markup shown before Python answers, if there is any."""
        at_once = self.kept.get(self.explorer._positions({name: position}))
        self.explorer.controls[name].value = value
        return at_once

    def _receive(self, message):
        if message["edition"] != self.edition:
            self.kept, self.edition = {}, message["edition"]
        self.kept.update([self.canvas.shown["frame"], *message.get("ahead", ())])
        self.more = message.get("more", False)
