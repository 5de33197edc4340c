"""Arrow imports pandas on first use if it can, only to recognise its types. That takes as long as
reading 100,000 rows."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.abc import MetaPathFinder


class _Refusal(MetaPathFinder):
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


@contextmanager
def without_pandas() -> Iterator[None]:
    """For a command that never gives Arrow a pandas object, since Arrow does not look again."""
    sys.meta_path.insert(0, refusal := _Refusal())
    try:
        yield
    finally:
        sys.meta_path.remove(refusal)
