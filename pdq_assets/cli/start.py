"""The `pdq` script. It imports nothing slow before Ctrl-C is provided for."""

import os
import signal
import sys

INTERRUPTED = 128 + signal.SIGINT


def main() -> None:
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:  # as a background job has it
        signal.signal(signal.SIGINT, _stop)
    # LightGBM imports scikit-learn if it can, for wrappers that pdq never uses. That takes longer
    # than training on small books, and `None` makes the import fail.
    sys.modules.setdefault("sklearn", None)  # type: ignore[arg-type]
    try:
        from pdq_assets.cli.main import main as run_command

        run_command()
    finally:
        if signal.getsignal(signal.SIGINT) is _stop:
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # nothing is left to tidy
        if sys.stderr.name == os.devnull:
            sys.exit(INTERRUPTED)


def _stop(*_: object) -> None:
    """Unwinds, so that temporary files go. A second Ctrl-C ends pdq at once, which is safe too.

    A library may turn the interrupt into any other error, or print it, so nothing more is shown.
    """
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.write(2, b"\nInterrupted.\n")
    sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115, PTH123
    os.dup2(sys.stderr.fileno(), 2)
    # One that is raised in a finaliser would be dropped, and the command would go on.
    sys.unraisablehook = lambda _: os._exit(INTERRUPTED)
    raise KeyboardInterrupt
