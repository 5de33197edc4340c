"""dbt builds and tests the same five marts as pdq's."""

import os
import sys
from pathlib import Path

from benchmarks.whole_job.stack import WAREHOUSE

if __name__ == "__main__":
    dbt, project = Path(sys.executable).with_name("dbt"), Path(__file__).with_name("dbt")
    scratch = Path("dbt").resolve()
    os.environ["STACK_WAREHOUSE"] = str(Path(WAREHOUSE).resolve())
    folders = {"project-dir": project, "profiles-dir": project, "target-path": scratch}
    options = [f"--{name}={path}" for name, path in {**folders, "log-path": scratch}.items()]
    os.execv(dbt, [dbt, "build", *options])
