"""Text from a model or a server, made safe to print."""


def printable(text: str) -> str:
    """It may hold the codes that drive a terminal, and could hide what is being approved."""
    return "".join(c if c.isprintable() or c in "\n\t" else repr(c)[1:-1] for c in text)
