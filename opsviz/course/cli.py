"""The command line. It imports no dependency itself, so that `doctor` can report a missing one."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from opsviz.course.doctor import doctor
from opsviz.course.export import export
from opsviz.course.lab import DEFAULT_FOLDER, lab


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="opsviz", description="A course on Ascend NPU operators.")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser(
        "lab",
        help="open a working copy of the course in JupyterLab",
        usage="opsviz lab [FOLDER] [JupyterLab options]",
        description=f"Copy missing notebooks to FOLDER (default: {DEFAULT_FOLDER}) and open "
        "lesson 00. No file is overwritten: delete a notebook to get a fresh one.",
    )
    commands.add_parser("doctor", help="check the installation and say how to mend it")
    export = commands.add_parser("export", help="write the course as a static site")
    export.add_argument("folder", type=Path, metavar="FOLDER")
    export.add_argument("--instructor", action="store_true", help="add the solutions")
    refresh = commands.add_parser("refresh", help="rebuild the saved outputs (for authors)")
    refresh.add_argument("names", nargs="*", metavar="NAME", help="such as 05; default: all")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    args, rest = parser.parse_known_args(argv)
    if rest and args.command != "lab":
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    try:
        if args.command == "lab":
            return lab(rest)
        if args.command == "doctor":
            return doctor()
        if args.command == "export":
            return export(args.folder.expanduser(), args.instructor)
        from opsviz.course.refresh import refresh

        return refresh(args.names)
    except (ValueError, OSError) as error:
        print(f"opsviz {args.command}: {error}", file=sys.stderr)
        return 1
