"""Numbers in sentences."""


def counted(number: int, noun: str, plural: str = "") -> str:
    """'1 core', '1,024 cores'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def spanned(noun: str, run: range) -> str:
    """'row 3', 'rows 3 to 7'."""
    return f"{noun} {run[0]:,}" if len(run) == 1 else f"{noun}s {run[0]:,} to {run[-1]:,}"
