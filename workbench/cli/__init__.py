"""The `workbench` command. Nothing heavy is imported until the arguments have been read."""

import argparse
import io
import sys
from collections.abc import Sequence
from pathlib import Path

from workbench.bundled import project
from workbench.cli import check, data, launch, parse, reading_flags, train_arguments


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected on Windows, it is in a code page that lacks most of the world's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = argparse.ArgumentParser(
        prog="workbench",
        description="With no command, copy the notebooks into a folder of yours and open "
        "JupyterLab on the quick start. Notebooks that are already there are left as they are.",
        epilog="Other options, such as --port 8890 or --no-browser, go to JupyterLab.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--dir",
        type=Path,
        default=launch.DEFAULT_FOLDER,
        help="the folder for the notebooks (default: %(default)s)",
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    try:
        # Decided here, or the value of one of JupyterLab's options would be taken for a command.
        if not arguments or (arguments[0].startswith("-") and not {"-h", "--help"} & {*arguments}):
            chosen, others = parser.parse_known_args(arguments)
            if chosen.version:
                print(f"Tree Workbench {project().version}")
                return 0
            return launch.launch(chosen.dir, others)
        commands = parser.add_subparsers(title="commands", metavar="[COMMAND]")
        for command in (check, data, train_arguments, parse):
            command.add_to(commands)
        given = vars(parser.parse_args(arguments))
        del given["dir"], given["version"]
        if "command" in given:
            return given.pop("command")(given)
        from workbench.cli.train import train

        return train(given)
    except (ValueError, TypeError, OSError, ImportError) as error:
        print(f"workbench: error: {reading_flags.reworded(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
