"""The command line. It imports no dependency itself, so that `doctor` can report a missing one."""

import argparse
import glob
import io
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from opsviz.course import source
from opsviz.course.doctor import doctor, install_command
from opsviz.words import read_language, speaking

USUAL = f"default: the course that you are in, or else {source.DEFAULT_FOLDER}"
LANGUAGE = "English or Chinese; a course's folder remembers it"


def _path(word: str) -> Path:
    return Path(word).expanduser()


def _language(word: str) -> str:
    try:
        return read_language(word)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _matching(word: str) -> list[Path]:
    """Windows' shells leave a star to the program."""
    found = [] if _path(word).exists() else glob.glob(str(_path(word)))
    return sorted(map(Path, found)) or [_path(word)]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="opsviz", description="A course on Ascend NPU operators.")
    commands = parser.add_subparsers(dest="command", required=True)
    lab = commands.add_parser(
        "lab",
        allow_abbrev=False,
        help="open a working copy of the course in JupyterLab",
        usage="opsviz lab [FOLDER | NOTEBOOK | ZIP] [--language zh] [JupyterLab options]",
        description=f"Make or update the course in FOLDER ({USUAL}), and open lesson 00 or "
        "NOTEBOOK. Your work is kept. Delete a notebook to get a fresh one.",
    )
    update = commands.add_parser("update", help="bring a folder to this release, keeping your work")
    update.add_argument("folder", type=_path, nargs="?", metavar="FOLDER", help=USUAL)
    status = commands.add_parser(
        "status",
        help="show the progress of one learner, or of a class",
        description="Reads saved notebooks and runs none of their code. It is for feedback, not "
        "for grades: a learner can edit an output.",
    )
    status.add_argument("names", nargs="*", metavar="FOLDER", help=USUAL)
    status.add_argument("--csv", action="store_true", help="one row a folder and exercise")
    commands.add_parser("doctor", help="check the installation and say how to mend it")
    commands.add_parser("pyasc", help="install Huawei's front end, to see a kernel's Ascend C")
    export = commands.add_parser("export", help="write the course as a static site")
    export.add_argument("folder", type=_path, metavar="FOLDER")
    export.add_argument("names", nargs="*", metavar="LESSON", help="as in 01 05-08; default: all")
    export.add_argument("--instructor", action="store_true", help="add the solutions")
    export.add_argument(
        "--solutions", action="store_true", help="as --instructor, with solved notebooks too"
    )
    export.add_argument("--replace", action="store_true", help="replace the learners' edition")
    site = commands.add_parser(
        "site", help="build the course for a browser, with nothing to install"
    )
    site.add_argument("folder", type=_path, metavar="FOLDER")
    site.add_argument("names", nargs="*", metavar="LESSON", help="as in 01 05-08; default: all")
    site.add_argument("--serve", action="store_true", help="then serve it")
    site.add_argument("--ip", default="127.0.0.1", help="0.0.0.0 opens it to your network")
    site.add_argument("--port", type=int, default=8000)
    site.add_argument(
        "--matplotlib",
        type=_path,
        metavar="FOLDER",
        help="Pyodide's full distribution, so that charts need no other host",
    )
    refresh = commands.add_parser("refresh", help="rebuild the saved outputs (for authors)")
    refresh.add_argument("names", nargs="*", metavar="NAME", help="such as 05; default: all")
    for command in (lab, update, export, refresh):
        command.add_argument("--language", type=_language, metavar="en|zh", help=LANGUAGE)
    site.add_argument(
        "--language",
        type=lambda word: [*map(_language, re.split("[,，]", word))],
        action="extend",
        metavar="en|zh|en,zh",
        help="with two, the site opens in the first and offers the other",
    )
    return parser


def _run(args: argparse.Namespace, rest: list[str]) -> int:
    match args.command:
        case "lab":
            from opsviz.course.lab import lab

            return lab(rest, args.language)
        case "update":
            from opsviz.course.update import update

            return update(args.folder or source.default_folder(), args.language)
        case "status":
            from opsviz.course.status import status

            folders = [path for name in args.names + rest for path in _matching(name)]
            return status(folders or [source.default_folder()], args.csv)
        case "export":
            from opsviz.catalogue import language
            from opsviz.course.export import export

            lessons = args.names + rest
            language(args.language or "en")
            return export(args.folder, args.instructor, lessons, args.solutions, args.replace)
        case "site":
            return _site(args, args.names + rest)
        case "pyasc":
            from opsviz.asc.porting.compiler import install

            return install()
        case "refresh":
            from opsviz.course.refresh import refresh

            with speaking(args.language or "en"):
                return refresh(args.names)
    return doctor()


def _site(args: argparse.Namespace, lessons: list[str]) -> int:
    try:
        from opsviz.course.site import build, serve
    except ModuleNotFoundError as error:
        fix = install_command('".[site]"')
        raise ValueError(f"{error.name} is missing. In opsviz's own folder, run: {fix}") from None
    build.build(args.folder, lessons, args.language or ["en"], args.matplotlib)
    if args.serve:
        serve.serve(args.folder, args.ip, args.port)
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    args, rest = parser.parse_known_args(argv)
    # argparse leaves over the names that follow an option.
    unknown = [word for word in rest if word.startswith("-") or "names" not in args]
    if unknown and args.command != "lab":
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _run(args, rest)
    except (ValueError, OSError) as error:
        print(f"opsviz {args.command}: {error}", file=sys.stderr)
    except ImportError as error:
        print(f"opsviz {args.command}: {error}. Run: opsviz doctor", file=sys.stderr)
    return 1
