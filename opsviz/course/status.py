"""`opsviz status`: progress, from saved notebooks alone."""

import csv
import io
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from opsviz.course import downloads, source
from opsviz.exercises.progress import (
    FAILED,
    NOT_ATTEMPTED,
    PASSED,
    Assignment,
    Progress,
    by_lesson,
    read_notebooks,
    read_progress,
)
from opsviz.words import counted

CAVEAT = "This is for feedback, not for grades: it reads saved outputs, which a learner can edit."
MOST_STUCK = 5


def status(folders: Sequence[Path], as_csv: bool = False) -> int:
    tasks = read_notebooks(source.notebooks()).tasks
    learners: dict[str, Progress] = {}
    folders = list({folder.resolve(): folder for folder in folders}.values())
    for folder in folders:
        try:
            learners[str(folder)] = saved = _progress_in(folder)
        except (ValueError, OSError) as why:
            _warn(f"{folder} was left out: {why}.")
            continue
        for name, why_not in saved.unreadable.items():
            _warn(f"{folder / name} was left out: {why_not}.")
    if as_csv:
        _write_csv(learners, tasks)
        _warn(CAVEAT)
    elif learners:
        lines = _class(learners, tasks) if len(folders) > 1 else _learner(saved, tasks)
        print("\n".join(map(_printable, [*lines, "", CAVEAT])))
    return 0 if len(learners) == len(folders) else 1


def _progress_in(folder: Path) -> Progress:
    if downloads.is_download(folder):
        with tempfile.TemporaryDirectory() as scratch:
            return read_progress(downloads.unpack(folder, Path(scratch)))
    course = source.course_in(folder)
    if not any(course.glob("*.ipynb")):
        raise ValueError("it is not a folder with notebooks that can be read")
    return read_progress(course)


def _learner(saved: Progress, tasks: list[Assignment]) -> Iterator[str]:
    for lesson, own in by_lesson(tasks).items():
        yield f"{lesson}: {saved.passed(own)} of {len(own)} passed"
        for kind in (PASSED, FAILED, NOT_ATTEMPTED):
            if names := [task.name for task in own if saved.mark(task).status == kind]:
                yield f"    {kind + ':':15}{', '.join(names)}"
    yield f"\n{saved.passed(tasks)} of {counted(len(tasks), 'exercise')} passed."
    if task := saved.next_task(tasks):
        mark = saved.mark(task)
        again = ", which is not right yet" * (mark.status == FAILED)
        yield f"Next: {task.name} in {task.lesson}.ipynb{again}. {mark.mistake}".rstrip()


def _class(learners: Mapping[str, Progress], tasks: list[Assignment]) -> Iterator[str]:
    lessons = by_lesson(tasks)
    rows = [["lesson", *(lesson[:2] for lesson in lessons), "all"]]
    rows.append(["exercises", *(str(len(own)) for own in lessons.values()), str(len(tasks))])
    for name, saved in learners.items():
        cells = [_cell(saved, lesson, own) for lesson, own in lessons.items()]
        rows.append([name, *cells, str(saved.passed(tasks))])
    width = max(len(row[0]) for row in rows)
    for name, *cells in rows:
        yield f"{name:{width}}  {''.join(f'{cell:3}' for cell in cells)}".rstrip()
    yield "A number counts passes; ! one or more failed; . not begun; ? unreadable.\n"
    yield from _stuck(list(learners.values()), tasks)


def _cell(saved: Progress, lesson: str, tasks: list[Assignment]) -> str:
    found = {saved.mark(task).status for task in tasks}
    if f"{lesson}.ipynb" in saved.unreadable:
        return "?"
    return "." if found == {NOT_ATTEMPTED} else f"{saved.passed(tasks)}{'!' * (FAILED in found)}"


def _stuck(learners: list[Progress], tasks: list[Assignment]) -> Iterator[str]:
    failures = Counter(
        task for task in tasks for one in learners if one.mark(task).status == FAILED
    )
    yield "Where most are stuck:" if failures else "Nobody has a failed check."
    for task, count in failures.most_common(MOST_STUCK):
        passed = sum(one.passed([task]) for one in learners)
        yield f"  {task.name} (lesson {task.lesson[:2]}): {count} failed, {passed} passed"
        mistakes = Counter(filter(None, (one.mark(task).mistake for one in learners)))
        for mistake, times in mistakes.most_common(1):
            yield f"      Commonest mistake ({times} of {count}): {mistake}"


def _write_csv(learners: Mapping[str, Progress], tasks: list[Assignment]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    table = csv.writer(sys.stdout)
    table.writerow(["folder", "lesson", "exercise", "status", "mistake", "note"])
    for name, saved in learners.items():
        for task in tasks:
            note = "unreadable notebook" * (f"{task.lesson}.ipynb" in saved.unreadable)
            table.writerow(map(_as_text, [name, task.lesson, task.name, *saved.mark(task), note]))


def _as_text(value: str) -> str:
    """A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first."""
    value = _printable(value.replace("\n", " "))
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value


def _printable(text: str) -> str:
    """A saved output must not be able to send commands to the instructor's terminal."""
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)


def _warn(text: str) -> None:
    print(_printable(text), file=sys.stderr)
