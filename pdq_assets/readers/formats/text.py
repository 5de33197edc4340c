"""Turns bytes into text."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path
from typing import TextIO

import chardet

from pdq_assets.project.remedies import Remedy
from pdq_assets.readers import limits
from pdq_assets.readers.formats.lines import check_blank_lines
from pdq_assets.readers.places import format_remedy
from pdq_assets.readers.result import UnreadableFile

# Each one more makes a file with few accents likelier to be taken for it.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1257", "iso8859-2"),
    *("cp850", "cp852", "cp866", "koi8-r", "koi8-u", "mac-roman", "gb18030", "cp932", "cp949"),
)
# A lone £ or ñ is most likely Western. So is "ép", though it is also one East Asian character.
_PRIORS = {"Windows-1252": 1.4, "GB18030": 0.06, "CP932": 0.06, "CP949": 0.06}
_CONTEXT_BYTES = 512  # the words around a rare accent show which language it belongs to
_CHUNK_BYTES = 2**20
_SAMPLE_BYTES = 2**16
_FRAMING = bytes(set(range(32)) - set(b"\t\r\n"))
_CONTROL = re.compile(r"[\x00\x02\x04-\x08\x0e-\x19]")
HEAD_CHARACTERS = 2**17


class NotData(UnreadableFile):
    """Within an archive, such a file is passed over."""

    @classmethod
    def being(cls, kind: str) -> "NotData":
        return cls(
            f"it is {kind}, so pdq cannot read it",
            remedy="Export it as CSV, a workbook, JSON, XML, Parquet or a bank statement format.",
        )


@dataclass(frozen=True)
class Text:
    path: Path
    encoding: str
    head: str

    @property
    def is_whole_in_head(self) -> bool:
        return len(self.head) < HEAD_CHARACTERS

    @contextmanager
    def opened(self) -> Iterator[TextIO]:
        with _decoding(self.encoding), self.path.open(encoding=self.encoding, newline="") as file:
            yield file

    def whole(self) -> str:
        limits.enforce(self.path.stat().st_size, limits.DOCUMENT_BYTES, "bytes for this format")
        with self.opened() as file:
            return file.read()


def open_text(path: Path, encoding: str | None) -> Text:
    check_blank_lines(path)
    encoding = encoding or _detect(_telling_bytes(path))
    if encoding is None:
        raise NotData.being("neither text nor a known format")
    if codecs.lookup(encoding).name in ("ascii", "utf-8", "utf-8-sig"):
        encoding = "utf-8-sig"  # which reads all three
    with Text(path, encoding, "").opened() as file:
        head = file.read(HEAD_CHARACTERS)
    start = head[:2_000].rstrip("\0")
    if len(_CONTROL.findall(start)) > len(start) / 20:
        raise NotData.being("neither text nor a known format")
    return Text(path, encoding, head)


def _detect(sample: bytes) -> str | None:
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, max_bytes=len(sample) or 1, include_encodings=_ENCODINGS
    )
    best = max(guesses, key=lambda g: g["confidence"] * _PRIORS.get(g["encoding"] or "", 1))
    return best["encoding"]


def _telling_bytes(path: Path) -> bytes:
    """The first lines, and those that are not plain ASCII, however late in the file they come."""
    with path.open("rb") as file:
        start = file.read(_SAMPLE_BYTES)
        if b"\0" in start.rstrip(b"\0") or start.startswith((codecs.BOM_LE, codecs.BOM_BE)):
            return start
        file.seek(0)
        sample = bytearray(file.read(_CONTEXT_BYTES) + file.readline(_CHUNK_BYTES))
        while len(sample) < _SAMPLE_BYTES and (chunk := file.read(_CHUNK_BYTES)):
            if not chunk.isascii():
                lines = (chunk + file.readline(_CHUNK_BYTES)).splitlines(keepends=True)
                for line in filterfalse(bytes.isascii, lines):
                    if len(sample) < _SAMPLE_BYTES:
                        sample += line
    # Banks frame their messages with control bytes, which in a short sample would look binary.
    return bytes(sample).translate(None, _FRAMING)


@contextmanager
def _decoding(encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise wrong_encoding(encoding) from None


def wrong_encoding(encoding: str) -> UnreadableFile:
    return UnreadableFile(
        f"some of its bytes are not {encoding.removesuffix('-sig')} text",
        remedy=Remedy("Name its encoding. ", format_remedy("encoding", "cp1252")),
    )
