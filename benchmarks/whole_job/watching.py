"""Runs a command, and measures its whole process tree from outside, stage by stage."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import click
import psutil

SAMPLE_SECONDS = 0.05
SAMPLES_PER_SEARCH = 10  # finding child processes costs far more than reading their memory
NOTABLE_GROWTH = 1.02
CHECKOUT = Path(__file__).parents[2]


@dataclass
class Usage:
    wall_seconds: float = 0
    cpu_seconds: float = 0
    peak_mb: float = 0


def total(usages: Iterable[Usage]) -> Usage:
    """Of things that ran one after another."""
    parts = list(usages)
    return Usage(
        sum(part.wall_seconds for part in parts),
        sum(part.cpu_seconds for part in parts),
        max(part.peak_mb for part in parts),
    )


@dataclass
class Watch:
    """Adds up what the commands that it runs in one folder cost."""

    folder: Path
    stages: dict[str, Usage] = field(default_factory=dict)

    def run(
        self, stage: str, command: Sequence[object], signs: Mapping[str, str] | None = None
    ) -> str:
        """Gives the output. A message that starts with one of the `signs` begins its stage."""
        words = [str(word) for word in command]
        with tempfile.TemporaryFile("w+") as output:
            process = subprocess.Popen(
                words,
                cwd=self.folder,
                env=os.environ | {"PYTHONPATH": str(CHECKOUT)},
                stdout=output,
                stderr=subprocess.PIPE,
                text=True,
            )
            with process, _Meter(process.pid, self.stages, stage) as meter:
                messages = []
                for line in process.stderr or ():
                    messages.append(line)
                    for sign, next_stage in (signs or {}).items():
                        if line.startswith(sign):
                            meter.begin(next_stage)
                _, status, usage = os.wait4(process.pid, 0)
                process.returncode = os.waitstatus_to_exitcode(status)
                meter.charge(usage.ru_utime + usage.ru_stime)
            output.seek(0)
            if process.returncode:
                told = "".join(messages) + output.read()
                raise click.ClickException(f"{' '.join(words[:3])} failed:\n{told}")
            return output.read()

    def module(self, stage: str, name: str, *arguments: object) -> str:
        return self.run(stage, [sys.executable, "-m", name, *arguments])


class _Meter:
    def __init__(self, pid: int, stages: dict[str, Usage], stage: str) -> None:
        self.root, self.stages = psutil.Process(pid), stages
        self.current = stages.setdefault(stage, Usage())
        self.charged_at, self.charged_cpu_seconds = time.perf_counter(), 0.0
        self.ended, self.sampler = threading.Event(), threading.Thread(target=self._sample)

    def __enter__(self) -> "_Meter":
        self.sampler.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.ended.set()
        self.sampler.join()

    def begin(self, stage: str) -> None:
        cpu_seconds = 0.0
        for process in self._tree():
            with suppress(psutil.NoSuchProcess):
                cpu_seconds += sum(process.cpu_times()[:4])  # its own, and its ended children's
        self.charge(cpu_seconds)
        self.current = self.stages.setdefault(stage, Usage())

    def charge(self, cpu_seconds: float) -> None:
        now = time.perf_counter()
        self.current.wall_seconds += now - self.charged_at
        self.current.cpu_seconds += cpu_seconds - self.charged_cpu_seconds
        self.charged_at, self.charged_cpu_seconds = now, cpu_seconds

    def _tree(self) -> list[psutil.Process]:
        try:
            return [self.root, *self.root.children(recursive=True)]
        except psutil.NoSuchProcess:
            return []

    def _sample(self) -> None:
        weighed_mb: dict[object, float] = {}
        while not self.ended.is_set():
            tree = self._tree()
            for _ in range(SAMPLES_PER_SEARCH):
                usage, sizes_mb = self.current, _memory_mb(tree, "rss")
                usage.peak_mb = max([usage.peak_mb, *sizes_mb])
                # Counting shared pages once is slow, so it is done only for a likely new peak.
                state = (id(usage), *(process.pid for process in tree))
                if sum(sizes_mb) > NOTABLE_GROWTH * max(usage.peak_mb, weighed_mb.get(state, 0)):
                    weighed_mb[state] = sum(sizes_mb)
                    usage.peak_mb = max(usage.peak_mb, sum(_memory_mb(tree, "pss")))
                self.ended.wait(SAMPLE_SECONDS)


def _memory_mb(tree: list[psutil.Process], kind: str) -> list[float]:
    sizes = []
    for process in tree:
        with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
            memory = process.memory_full_info() if kind == "pss" else process.memory_info()
            sizes.append(getattr(memory, kind, memory.rss) / 2**20)
    return sizes
