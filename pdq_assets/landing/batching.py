"""Cuts a run of files into batches, which share a scratch folder and a wait for the disk."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

FILES_PER_BATCH = 200
BYTES_PER_BATCH = 256 * 2**20

File = TypeVar("File")


def in_batches(files: Iterable[File], size_of: Callable[[File], int]) -> Iterator[list[File]]:
    batch: list[File] = []
    size = 0
    for file in files:
        if batch and (len(batch) == FILES_PER_BATCH or size + size_of(file) > BYTES_PER_BATCH):
            yield batch
            batch, size = [], 0
        batch.append(file)
        size += size_of(file)
    if batch:
        yield batch
