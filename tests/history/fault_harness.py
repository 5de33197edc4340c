"""Breaks runs, then checks that the next run ends with the right figures and a sound log.

python -m tests.history.fault_harness --kills 200 --full-disks 10 --store-failures 10

With --stages-only, a run is the stages that write the log and the store, without Dagster or the
warehouse. That is several times quicker, and every kill falls where the truth is at stake.
"""

import argparse
import contextlib
import multiprocessing
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb

from pdq_assets.cli.main import main
from tests.desk import Desk

# Imported once, so that the random moments fall on a run's work and not on its imports.
PRELOADED = [
    "pdq_assets.orchestration.following",
    "lightgbm",
    "tests.history.fault_harness",
]


def _run(root, output, file_size_limit, stages_only):
    os.setsid()
    os.chdir(root)
    os.dup2(os.open(output, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    if file_size_limit:
        # Python would leave a truncated .pyc, which breaks every later import of its module.
        sys.dont_write_bytecode, os.environ["PYTHONDONTWRITEBYTECODE"] = True, "1"
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_size_limit, file_size_limit))
    if stages_only:
        Desk(root, root).refresh()
    else:
        sys.argv = ["pdq", "run"]
        main()


class Harness:
    """Each trial starts from the example, before its first run or with a second run's work."""

    def __init__(self, folder, seed, stages_only=False):
        self.stages_only = stages_only
        self.folder, self.chance = folder, random.Random(seed)
        self.disk = folder / "disk"
        self.disk.mkdir()
        self.desk = Desk(self.disk / "project", folder)
        self.processes = multiprocessing.get_context("forkserver")
        self.processes.set_forkserver_preload(PRELOADED)
        Desk(self.disk, folder).pdq("init", "project", "--example")
        self.seconds = {}
        self.starts = [self._keep_as_start("first")]
        self._make_more_work()
        self.starts.append(self._keep_as_start("second"))

    def _make_more_work(self):
        inbox = self.desk.root / "inbox/orders"
        lines = (inbox / "orders-2025-02.csv").read_text().splitlines()
        (inbox / "february-corrected.csv").write_text("\n".join(lines[:9] + lines[10:]))
        july = (inbox / "orders-2025-05.csv").read_text().replace("/05/", "/07/")
        (inbox / "july.csv").write_text(july.replace("PO-0", "PO-7"))
        self.desk.append("rules.yaml", "  - {name: small, when: amount < 2000, then: exclude}")
        self.desk.pdq("exclude", "orders:PO-0101")

    def _keep_as_start(self, name):
        kept = shutil.copytree(self.desk.root, self.folder / name)
        before, began = self.desk.rows("report"), time.monotonic()
        self._finish()
        self.seconds[kept] = time.monotonic() - began
        return kept, before, self._figures()

    def _start(self, file_size_limit=None):
        arguments = self.desk.root, self.folder / "run.log", file_size_limit, self.stages_only
        process = self.processes.Process(target=_run, args=arguments)
        process.start()
        return process

    def _finish(self):
        process = self._start()
        process.join()
        assert process.exitcode == 0, (self.folder / "run.log").read_text()

    def _figures(self):
        listings = [self.desk.rows(command) for command in ("report", "payments", "links")]
        if self.stages_only:
            return listings
        with duckdb.connect(self.desk.root / ".pdq/warehouse.duckdb", read_only=True) as warehouse:
            mart = warehouse.execute("FROM spending_by_category_month ORDER BY ALL").fetchall()
        return [*listings, mart]

    def trial(self, fault):
        """True if the fault stopped the run."""
        kept, before, expected = self.chance.choices(self.starts, (1, 3))[0]
        shutil.rmtree(self.desk.root)
        shutil.copytree(kept, self.desk.root)
        began = time.monotonic()
        process = fault(self.chance.uniform(0, self.seconds[kept]))
        if process.exitcode == 0:  # runs have become quicker than the moment chosen
            self.seconds[kept] = time.monotonic() - began
        assert self.desk.rows("report") in (before, expected[0]), "a reader saw half a run"
        self._finish()
        assert self._figures() == expected
        assert self.desk.pdq("verify").exit_code == 0
        return process.exitcode != 0

    def kill(self, after_seconds):
        process = self._start()
        process.join(after_seconds)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.join()
        return process

    def fail_store(self, after_seconds):
        store = self.desk.root / ".pdq/objects"
        process = self._start()
        process.join(after_seconds / 2)
        away = store.rename(store.with_name("away"))
        with contextlib.suppress(FileExistsError):
            store.touch(exist_ok=False)
        process.join()
        if store.is_dir():  # the run made it again before the file could take its place
            shutil.copytree(store, away, dirs_exist_ok=True)
            shutil.rmtree(store)
        store.unlink(missing_ok=True)
        away.rename(store)
        return process

    def fill_disk(self, _after_seconds):
        """On a real small disk where one can be mounted; else by a limit on the size of files."""
        room = int(2 ** self.chance.uniform(12, 22))
        filler = self.disk / "filler"
        if self.disk.is_mount():
            with filler.open("wb") as file:
                os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(self.disk).free - room)
        process = self._start(None if self.disk.is_mount() else room)
        process.join()
        filler.unlink(missing_ok=True)
        return process

    @contextlib.contextmanager
    def small_disk(self):
        mount = ["mount", "-t", "tmpfs", "-o", "size=96m", "pdq-faults", self.disk]
        mounted = subprocess.run(mount, capture_output=True, check=False).returncode == 0
        self.desk.root.mkdir(exist_ok=True)
        try:
            yield "a full tmpfs" if mounted else "a limit on file size"
        finally:
            if mounted:
                subprocess.run(["umount", self.disk], check=True)


def run_trials():
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--kills", "--full-disks", "--store-failures", "--seed"):
        parser.add_argument(option, type=int, default=0)
    parser.add_argument("--stages-only", action="store_true")
    options = parser.parse_args()

    def report(name, fault, trials):
        stopped = 0
        while stopped < trials:
            stopped += harness.trial(fault)
            print(f"{name}: {stopped} of {trials} runs stopped, and recovered", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        harness = Harness(Path(folder).resolve(), options.seed, options.stages_only)
        with harness.small_disk() as how:
            report(f"full disk ({how})", harness.fill_disk, options.full_disks)
        report("store failure", harness.fail_store, options.store_failures)
        report("kill", harness.kill, options.kills)


if __name__ == "__main__":
    run_trials()
