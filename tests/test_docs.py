"""The docs' examples run, their links lead somewhere, and their lists equal the code's."""

import doctest
import inspect
import json
import re
from pathlib import Path
from urllib.parse import unquote

import pytest

from opsviz import CHIPS, Chip, asc, kernels, ops, tiling
from opsviz.asc.pictures import faults
from opsviz.course import refresh, source
from opsviz.lessons.three_pipes.pictures import traced_add
from opsviz.widgets import explore
from tests.reading import main_path

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
API = (ROOT / "docs/api.md").read_text(encoding="utf-8")
FIDELITY = (ROOT / "docs/fidelity.md").read_text(encoding="utf-8")
FENCED = re.compile(r"^ *(```|~~~).*?^ *\1 *$", re.MULTILINE | re.DOTALL)

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def rows(text):
    """The cells of each table row that begins with code."""
    lines = (line for line in text.splitlines() if line.startswith("| `"))
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]


def code(cell):
    return re.findall(r"`([^`]+)`", cell)


DEFECTS = [
    pytest.param(section.split("`")[0], row, id=code(row[0])[0])
    for section in FIDELITY.split("### `tiling.")[1:]
    for row in rows(section)
]


@every_page
def test_examples_give_what_they_show(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A blank line in place of each fence ends the example's output.
    text = re.sub(r"^ *(```|~~~).*$", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE)
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    runner = doctest.DocTestRunner(False, False, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    report = []
    assert runner.run(examples, out=report.append).failed == 0, "".join(report)


@every_page
def test_relative_links_resolve(page):
    for link in re.findall(r"\]\((?![\w]+:|\*)([^)\s]+)", prose(page)):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor and target.suffix == ".md":
            assert anchor in anchors(target), link


@pytest.mark.parametrize("module", [ops, tiling, kernels], ids=lambda module: module.__name__)
def test_the_reference_names_everything_public(module):
    section = API.split(f"\n## `{module.__name__.split('.')[1]}`\n")[1].split("\n## ")[0]
    for name, public in vars(module).items():
        if name.startswith("_") or inspect.ismodule(public):
            continue
        if not inspect.isfunction(public):
            assert re.search(rf"`{name}[`(]", section), name
            continue
        parameters = inspect.signature(public).parameters.values()
        bare = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
        assert f"`{name}{bare}`".replace("'", '"') in section


def test_the_kernel_page_names_every_call_and_fault():
    page = (ROOT / "docs/kernels.md").read_text(encoding="utf-8")
    assert [name for name in asc.__all__ if not re.search(rf"`@?(asc\.)?{name}\b", page)] == []
    assert {code(row[0])[0] for row in rows(page.split("## Faults")[1].split("###")[0])} == {
        "kind",
        *faults.DIAGRAMS,
    }


def test_the_defect_list_equals_the_code():
    in_code = {
        (path.parent.name.split("_")[0].replace("pooling", "avg"), name)
        for path in Path(tiling.__file__).parent.rglob("*.py")
        for name in re.findall(
            r'(?:\bDefect\(\s*|\bname(?:, cause)? = )"(\w+)"', path.read_text(encoding="utf-8")
        )
    }
    listed = {
        (re.match(r"(?:upsample_)?([a-z]+)", defect.values[0])[1], defect.id) for defect in DEFECTS
    }
    assert listed == in_code


@pytest.mark.parametrize(("tiler", "row"), DEFECTS)
def test_each_example_triggers_its_defect(tiler, row):
    (name,), effects, _, (example,), _ = map(code, row)
    plan = eval(f"tiling.{tiler}({example})", {"tiling": tiling, "Chip": Chip})
    assert {defect.id: defect.effect for defect in plan.defects}.get(name) in effects


def test_the_counts_of_recorded_cases_are_true():
    listed = {code(row[0])[0]: row[1:] for row in rows(FIDELITY) if ".jsonl" in row[0]}
    counted = {}
    for path in (ROOT / "tests/cases").glob("*.jsonl"):
        cases = list(map(json.loads, path.read_text(encoding="utf-8").splitlines()))
        marks = ("op", "refused", "crashes")
        counted[path.name] = [str(sum(mark in case for case in cases)) for mark in marks]
    assert listed == counted


def test_every_chip_is_listed_with_its_ub():
    listed = {code(row[0])[0]: row[2] for row in rows(FIDELITY) if row[0].startswith("`ascend")}
    assert listed == {name: f"{chip.ub_bytes:,}" for name, chip in CHIPS.items()}


def test_the_readme_shows_todays_picture_and_every_notebook():
    assert (ROOT / "docs/journey.svg").read_text(encoding="utf-8").strip() == explore("journey").svg
    assert (ROOT / "docs/trace.svg").read_text(encoding="utf-8").strip() == traced_add().svg
    readme, notes = (prose(ROOT / page) for page in ("README.md", "docs/lesson-notes.md"))
    for path in source.notebooks():
        assert f"notebooks/{path.name})" in readme
        assert f"notebooks/{path.name})" in notes or path.stem in source.REFERENCES


def test_the_routes_follow_their_rule_and_fit():
    most = {"90 minutes": 90, "Half a day": 240, "A day": 480}
    routes = prose(ROOT / "docs/instructor.md").split("## Routes")[1].split("\n### ")[1:]
    assert routes
    for route in routes:
        clock = 0
        for hours, minutes, length, what in re.findall(r"\| (\d):(\d+) \| (\d*) ?\| (\w+)", route):
            assert 60 * int(hours) + int(minutes) == clock, route
            if what.isdigit():
                (path,) = source.named([what])
                assert int(length) == main_path(refresh.read(path)).minutes, what
            clock += int(length or 0)
        assert 0 < clock <= most[route.split(":")[0]]
