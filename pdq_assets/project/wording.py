"""Pieces of English that messages share."""


def counted(number: int, noun: str = "payment") -> str:
    return f"{number:,} {noun}{'s' * (abs(number) != 1)}"
