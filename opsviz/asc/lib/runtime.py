"""pyasc's launches name a stream. The model runs one launch at a time, and needs none."""


def current_stream() -> None:
    return None
