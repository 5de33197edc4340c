"""A project to test on, driven through pdq's own commands."""

import contextlib
import csv
import io
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from click.testing import CliRunner

from pdq_assets.cli.main import pdq
from pdq_assets.history.adopted import adopted_contracts
from pdq_assets.history.journal import digest
from pdq_assets.orchestration.pipeline import stages, take_in_files
from pdq_assets.project.create import create_project
from pdq_assets.project.folder import Project
from pdq_assets.stages.actuality.adoption import adopt_rules
from pdq_assets.stages.publishing import publish

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
PDQ = Path(sys.executable).with_name("pdq")
HEADER = "id,date,amount,payee,description"
MOVE_NO_TOTAL = ("suppliers", "categorised_payments")

_STARTS = tempfile.TemporaryDirectory(prefix="pdq-tests-")


@dataclass
class Desk:
    root: Path
    outside: Path
    counting_only = False  # see the fixture of this name

    @classmethod
    def new(cls, folder):
        create_project(folder / "project")
        (folder / "outside").mkdir()
        return cls(folder / "project", folder / "outside")

    def copy(self, folder):
        shutil.copytree(self.root, folder / "project")
        (folder / "outside").mkdir()
        return Desk(folder / "project", folder / "outside")

    @property
    def project(self):
        return Project(self.root)

    def pdq(self, *arguments):
        """Runs a command in this process. A PdqError is raised, not printed."""
        with contextlib.chdir(self.root):
            return CliRunner().invoke(pdq, [*map(str, arguments)], catch_exceptions=False)

    def shell(self, *arguments):
        """Runs a command as a user does. `run` costs some ten seconds; prefer `refresh`."""
        command = [PDQ, *map(str, arguments)]
        return subprocess.run(command, cwd=self.root, capture_output=True, text=True, check=False)

    def rows(self, *arguments):
        listing = self.pdq(*arguments, "--format", "csv").stdout
        return list(csv.DictReader(io.StringIO(listing)))

    def file(self, name, lines, header=HEADER):
        path = self.outside / name
        path.write_text("\n".join([header, *lines]) + "\n", encoding="utf-8")
        return path

    def send(self, name, lines, *options, source="spend", header=HEADER):
        """Adds a file, and brings the figures up to date."""
        result = self.pdq("add", self.file(name, lines, header), "--source", source, *options)
        assert result.exit_code == 0, result.output
        self.refresh()

    def start_with(self, *given, **options):
        """`send`, to an empty project. What comes of it is kept, and copied for later tests."""
        assert not self.last_event()
        settings = [path.read_text(encoding="utf-8") for path in sorted(self.root.rglob("*.yaml"))]
        kept = Path(_STARTS.name, digest(given, options, settings, self.counting_only))
        if kept.exists():
            shutil.rmtree(self.root)
            shutil.copytree(kept, self.root.parent, dirs_exist_ok=True)
        else:
            self.send(*given, **options)
            for folder in (self.root, self.outside):
                shutil.copytree(folder, kept / folder.name)

    def refresh(self):
        """What `pdq run` does, less Dagster, the checks' records and the warehouse."""
        project = self.project
        take_in_files(project)
        adopt_rules(project)
        with project.run_lock():
            for stage in stages(adopted_contracts(project)):
                if not (self.counting_only and stage.asset in MOVE_NO_TOTAL):
                    stage.run(project)
            publish(project)

    def append(self, name, text):
        with (self.root / name).open("a", encoding="utf-8") as file:
            file.write(text + "\n")

    def replace(self, name, old, new):
        text = (self.root / name).read_text(encoding="utf-8")
        assert old in text
        (self.root / name).write_text(text.replace(old, new), encoding="utf-8")

    def total(self, *options):
        """The report's payments and money, where it has one currency."""
        lines = self.rows("report", *options)
        assert len({line["currency"] for line in lines}) <= 1
        amount = sum(Decimal(line["amount"]) for line in lines)
        return sum(int(line["payments"]) for line in lines), amount

    def last_event(self):
        return self.project.log.head()
