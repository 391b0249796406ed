"""The learner's own progress, as a picture."""

import sys
from pathlib import Path

from opsviz import draw
from opsviz.draw import palette
from opsviz.exercises import progress
from opsviz.exercises.progress import Assignment, Progress
from opsviz.words import Spoken, counted, say

LOOKS = {
    progress.PASSED: ("✓", palette.GOOD),
    progress.FAILED: ("✗", palette.BAD),
    progress.NOT_ATTEMPTED: ("", palette.NEUTRAL),
}
NAMES = {
    progress.PASSED: say("passed"),
    progress.FAILED: say("failed"),
    progress.NOT_ATTEMPTED: say("not attempted"),
}
BOX, PITCH, ROW = 17, 20, 23


def progress_picture(folder: str | Path = ".") -> draw.Picture:
    """One row a lesson and one box an exercise, from the results saved in the folder."""
    if not Path(folder).expanduser().is_dir():
        raise ValueError(say("there is no folder {folder!r}", folder=str(folder)))
    saved = progress.read_progress(Path(folder).expanduser())
    lessons = list(progress.by_lesson(saved.tasks).items())
    half = -(-len(lessons) // 2)
    sentence = _headline(saved)
    parts = [
        draw.headline(sentence),
        draw.row(_rows(saved, lessons[:half]), _rows(saved, lessons[half:])),
        draw.legend({f"{sign} {NAMES[mark]}".strip(): hue for mark, (sign, hue) in LOOKS.items()}),
        draw.paragraph(
            say("Dashed boxes are under Deeper. Only saved notebooks count."), muted=True
        ),
    ]
    if saved.unreadable:
        parts.append(
            draw.paragraph(say("Could not be read: {listed}", listed=", ".join(saved.unreadable)))
        )
    return draw.Picture(draw.column(*parts, gap=12), sentence)


def _headline(saved: Progress) -> str:
    if not saved.tasks and sys.platform == "emscripten":
        return say("Python can read your saved lessons only on a site with https, or on localhost.")
    if not saved.tasks:
        return say("There are no lessons in this folder.")
    done = say(
        "You have passed {passed} of {exercises}.",
        passed=saved.passed(saved.tasks),
        exercises=counted(len(saved.tasks), "exercise"),
    )
    task = saved.next_task(saved.tasks)
    return say("{done} Next: lesson {lesson}.", done=done, lesson=task.lesson[:2]) if task else done


def _title(saved: Progress, lesson: str) -> str:
    """A file's name is shorter than its title, but always English."""
    name = lesson.replace("_", " ")
    return name if Spoken.language == "en" else saved.titles.get(lesson, name)[:24]


def _rows(saved: Progress, lessons: list[tuple[str, list[Assignment]]]) -> draw.Figure:
    figure = draw.Figure()
    titles = {lesson: _title(saved, lesson) for lesson, _ in lessons}
    left = max((draw.paragraph(title).width for title in titles.values()), default=0) + 12
    y = 0
    for lesson, tasks in lessons:
        figure.text((0, y + BOX / 2), titles[lesson])
        for place, task in enumerate(tasks):
            line, column = divmod(place, 7)
            x, top = left + column * PITCH, y + line * PITCH
            sign, colour = LOOKS[saved.mark(task).status]
            opacity = 0.45 if sign else 0.15
            figure.rect((x, top, BOX, BOX), colour, opacity, colour, 1, dashed=task.deeper)
            if sign:
                figure.text((x + BOX / 2, top + BOX / 2), sign, "middle")
        y += ROW + (len(tasks) - 1) // 7 * PITCH
    return figure
