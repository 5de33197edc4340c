"""The tutorial gives what it shows, and the manual's links lead somewhere."""

import re
import shlex
import subprocess
import zipfile
from pathlib import Path

from pdq_assets.orchestration.pipeline import recount
from tests.desk import Desk

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"[^\n]*<<'EOF'\n.*?\nEOF|[^\n]+", re.DOTALL)


def perform(desk, command):
    match shlex.split(command, comments=True):
        case ["cd", folder]:
            desk.root /= folder
        case ["pdq", "run"]:
            desk.refresh()
            recount(desk.project)  # records the checks, as a run does
        case ["pdq", *arguments]:
            result = desk.pdq(*arguments)
            assert result.exit_code == 0, result.output
            return result.output
        case _:
            subprocess.run(["sh", "-c", command], cwd=desk.root, check=True)
    return ""


def test_the_tutorial_reaches_a_reconciled_and_closed_month(tmp_path):
    desk, printed = Desk(tmp_path, tmp_path), ""
    for language, text in BLOCK.findall((ROOT / "docs/tutorial.md").read_text("utf-8")):
        if language == "sh":
            printed = "".join(perform(desk, command) for command in COMMAND.findall(text))
        else:
            assert set(text.splitlines()) <= set(printed.splitlines()), printed
    with zipfile.ZipFile(desk.root / "march.zip") as pack:
        assert b"Spending in 2025-03: 4,948.60 GBP" in pack.read("README.txt")


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_page_and_its_heading():
    broken = []
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")):
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {link}")
    assert broken == []
