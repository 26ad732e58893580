"""`workbench check`: say whether this installation works, and what to do if it does not."""

import sys
import textwrap
from typing import Any

NAME_WIDTH = 12


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "check",
        help="see whether this installation works",
        description="Try Python, the libraries, torch, the device and the widgets, without a "
        "network. The exit status is 1 if anything failed; a note is not a failure.",
        allow_abbrev=False,
    )
    parser.set_defaults(command=check)
    parser.add_argument(
        "--timeout",
        type=float,
        default=90,
        metavar="SECONDS",
        help="how long to wait for each check (default: %(default)s)",
    )


def check(given: dict[str, Any]) -> int:
    from workbench.cli.check import computing, installation, jupyter
    from workbench.cli.check.running import FAILED, run

    if not 0 < given["timeout"] <= 86_400:
        raise ValueError(f"--timeout must be above 0 and at most a day, not {given['timeout']}.")
    failed = []
    groups = [installation.CHECKS, computing.CHECKS, jupyter.CHECKS]
    for name, result in run(groups, given["timeout"]):
        first, _, rest = result.found.partition("\n")
        print(f"{result.status:<8}{name:<{NAME_WIDTH}}{first}")
        for more in filter(None, (rest, result.remedy)):
            print(textwrap.indent(more, " " * (8 + NAME_WIDTH)))
        sys.stdout.flush()
        if result.status == FAILED:
            failed.append(name)
    if failed:
        print(f"\nNot in order: {', '.join(failed)}. Start with the first, then check again.")
        print("Give pip the options that you installed with, such as --no-index --find-links.")
    else:
        print("\nEverything is in order. Run `workbench` to open the notebooks.")
    return int(bool(failed))
