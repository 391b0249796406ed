"""The Chinese edition is whole and up to date, and says what the English says."""

import ast
import base64
import html
import json
import re
import string

import pytest

import opsviz
from opsviz.course import refresh, source, translation
from opsviz.course.cli import main
from opsviz.exercises import EXERCISES, Result
from opsviz.exercises.progress import PASSED, checked_names, read_progress
from opsviz.widgets import EXPLORERS
from opsviz.words import PACKAGE, speaking
from tests import recorded
from tests.course import folders
from tests.extremes import extremes
from tests.languages import spoken

OPENING = 'import opsviz\n\nopsviz.language("zh")\n\n'
HAN = re.compile("[\u4e00-\u9fff]")
# Words that only an English sentence has. Names from code stay, and are none of these.
ENGLISH = re.compile(
    r"(?<![\w.`-])(the|of|are|its|each|every|has|have|takes|than|this|that|your|into)(?![\w(`=-])",
    re.IGNORECASE,
)
CODE = re.compile(r"```.*?```|`[^`]+`|<(code|pre)\b.*?</\1>", re.DOTALL)

every_catalogue = pytest.mark.parametrize("folder", translation.folders(), ids=lambda f: f.name)
every_notebook = pytest.mark.parametrize("path", source.notebooks(), ids=lambda path: path.stem)


def holes(text):
    return {parts[1:] for parts in string.Formatter().parse(text) if parts[1] is not None}


def facts(text):
    """What a translation keeps: numbers in digits, formulas, code and where links lead."""
    blocks = [re.sub(r" *#.*", "", block) for block in re.findall(r"```.*?```", text, re.DOTALL)]
    text = re.sub(r"```.*?```", "", text, flags=re.DOTALL)
    links = re.findall(r"\]\((glossary[^)]*|https?:[^)]*|[^)#]*)", text)
    text = re.sub(r"\]\([^)]*\)|\{[\w.]+[^{}]*\}(?![^$]*\$)", "_", text)
    formulas = re.findall(r"\$+([^$]+)\$+", text)
    return {
        "blocks": blocks,
        "links": set(links),
        "code": {" ".join(one.split()) for one in re.findall(r"`([^`]+)`", text)},
        "formulas": {re.sub(r"\\text\{[^}]*\}|\s", "", one) for one in formulas},
        "numbers": set(re.findall(r"[0-9]+(?:[.,][0-9]+)*", text)),
    }


def english_in(text):
    return [
        line for line in CODE.sub("", text).splitlines() if ENGLISH.search(line) and line != "each"
    ]


@every_catalogue
def test_a_catalogue_is_whole_and_compiled(folder):
    translated = translation.translations(folder, "zh")
    assert set(translated) == set(translation.sentences(folder)), "opsviz refresh --language zh"
    assert [english for english, chinese in translated.items() if not chinese] == []
    assert translation.is_compiled(folder, "zh")


@every_catalogue
def test_a_sentence_keeps_its_holes_and_facts(folder):
    for english, chinese in translation.translations(folder, "zh").items():
        assert facts(chinese) == facts(english), english
        assert re.search(r"\{\w", english) is None or holes(chinese) == holes(english), english


class WithoutCaptions(ast.NodeTransformer):
    """A text is a caption if the Chinese cell has Chinese in its place."""

    def __init__(self, captions):
        self.captions, self.count = captions, 0

    def visit_Constant(self, node):
        if not isinstance(node.value, str):
            return node
        self.count += 1
        if re.search("[\u3000-\u9fff\uff00-\uffef]", ast.unparse(node)):
            self.captions.add(self.count)
        return ast.Name("caption") if self.count in self.captions else node

    def visit_JoinedStr(self, node):
        parts = [part for part in node.values if isinstance(part, ast.FormattedValue)]
        kept = sorted(re.sub("'[^']*'", "", ast.unparse(part.value)) for part in parts)
        return ast.Constant(kept) if kept else self.visit_Constant(ast.Constant(ast.unparse(node)))


@every_notebook
def test_a_notebook_follows_the_english(path):
    english, chinese = (refresh.read(one).cells for one in (path, path.parent / "zh" / path.name))
    assert [(c.id, c.cell_type) for c in chinese] == [(c.id, c.cell_type) for c in english]
    first = next((cell for cell in chinese if cell.cell_type == "code"), None)
    assert first is None or first.source.startswith(OPENING)
    for ours, theirs in zip(chinese, english, strict=True):
        stamp = f"{translation.digest(theirs)} {translation.digest(ours)}"
        assert ours.metadata == theirs.metadata | {translation.STAMP: stamp}, theirs.source
        if ours.cell_type == "code":
            captions, texts = set(), (ours.source.removeprefix(OPENING), theirs.source)
            one, other = (ast.dump(WithoutCaptions(captions).visit(ast.parse(t))) for t in texts)
            assert one == other, theirs.source
        else:
            assert facts(ours.source) == facts(theirs.source), theirs.source
            assert HAN.search(ours.source) and not english_in(re.sub(r"\([^)]*\)", "", ours.source))
            assert ours.source.count("<details>") == theirs.source.count("<details>")


def shown(page):
    """The text of some HTML, with that of its pictures. A listing of code is left out."""
    page = refresh.STILL.sub(lambda m: f">{base64.b64decode(m[1]).decode()}<img ", page)
    page = re.sub(r"<style.*?</style>|<text[^>]*xml:space.*?</text>", "", page, flags=re.DOTALL)
    return html.unescape(re.sub(r"<[^>]*>", "\n", CODE.sub("", page)))


@every_notebook
def test_saved_outputs_are_in_chinese(path):
    for cell in refresh.read(path.parent / "zh" / path.name).cells:
        for output in cell.get("outputs", []):
            text = output.get("data", {}).get("text/html", output.get("text", ""))
            assert not english_in(shown(text)), cell.source


@pytest.fixture(scope="module")
def chinese():
    with spoken("zh"):
        yield


@pytest.mark.slow
@pytest.mark.parametrize("name", list(EXPLORERS))
def test_an_explorer_speaks_chinese(chinese, name):
    for setting, explorer in extremes(name, mixtures=3):
        labels = [getattr(control, "description", "") for control in explorer.controls.values()]
        assert HAN.search(explorer.picture.alt) and not explorer.error, setting
        assert not english_in("\n".join([shown(explorer.svg), explorer.picture.alt, *labels]))


@pytest.mark.slow
@pytest.mark.parametrize("name", list(EXERCISES))
def test_an_exercise_speaks_chinese(chinese, name):
    task = EXERCISES[name]
    assert all(HAN.search(text) for text in (*task.hints, task.explanation, *task.mistakes))
    assert task.check(task.reference).passed
    for why, wrong in task.mistakes.items():
        result = task.check(wrong)
        assert not result.passed and (result.mistake or not task.cases), why
        assert not english_in(shown(result._repr_html_()))


def test_only_a_lesson_speaks_as_it_is_imported():
    """Only lessons are imported again when the language changes."""

    def at_import(node):
        if not isinstance(node, ast.FunctionDef | ast.Lambda):
            yield node
            for child in ast.iter_child_nodes(node):
                yield from at_import(child)

    for path in set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("lessons/**/*.py")):
        calls = (n for n in at_import(ast.parse(path.read_bytes())) if isinstance(n, ast.Call))
        assert not {"say", "counted"} & {ast.unparse(call.func) for call in calls}, path


def test_the_language_can_change_at_any_time():
    def hint():
        return opsviz.exercises.exercise("first_gradient").hints[0]

    with spoken("en"):
        opsviz.language("en")
        english = hint()
        with spoken(" ZH-cn "):
            assert opsviz.language() == "zh" and HAN.search(hint())
            assert HAN.search(
                json.dumps(opsviz.tiling.avg_pool_grad((8, 6, 1), 2, 2).why, ensure_ascii=False)
            )
        assert hint() == english and not HAN.search(english)
    with pytest.raises(ValueError, match="en or zh"):
        opsviz.language("fr")


@pytest.mark.parametrize(
    "file", sorted({path.stem for path in recorded.CASES.glob("*_*.jsonl")} - {"maths_variants"})
)
def test_a_plan_is_the_same_and_gives_its_reasons_in_chinese(file):
    with speaking("zh"):
        for case in recorded.cases(file)[::5]:
            recorded.check_tiling(case.values[0])
            if recorded.has_plan(case.values[0]):
                plan = recorded.plan_of(case.values[0])
                said = [*plan.why, *(defect.sentence for defect in plan.defects)]
                assert all(map(HAN.search, said)) and not english_in("\n".join(said))


def test_every_sentence_gets_the_holes_that_it_names():
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            match node:
                case ast.Call(ast.Name("say"), [ast.Constant(text)], [_, *_] as given):
                    named = {re.split(r"[.\[]", name)[0] for name, _, _ in holes(text)}
                    assert named <= {keyword.arg for keyword in given}, text
                case ast.Call(ast.Name("say"), [ast.JoinedStr()]):
                    pytest.fail(f"{path}, line {node.lineno}: an f-string cannot be translated")


@pytest.mark.parametrize(
    ("english", "chinese"),
    [
        ("README.md", "README.zh.md"),
        ("docs/instructor.md", "docs/zh/instructor.md"),
        ("docs/troubleshooting.md", "docs/zh/troubleshooting.md"),
    ],
)
def test_a_page_follows_the_english(english, chinese):
    theirs, ours = ((PACKAGE.parent / page).read_text("utf-8") for page in (english, chinese))
    assert f"<!-- translates {translation.digest({'source': theirs})} -->" in ours
    assert facts(ours)["blocks"] == facts(theirs)["blocks"]


def test_a_folder_changes_its_language_with_all_work_kept(tmp_path):
    name, answer = (
        source.FIRST_LESSON,
        'each_cell = 4\n\nexercise("first_gradient").check(each_cell)',
    )
    main(["update", str(tmp_path)])
    notebook = folders.load(tmp_path / name)
    cell = next(cell for cell in notebook["cells"] if checked_names(cell))
    cell |= {"source": answer, "outputs": [folders.shown(Result("first_gradient", "passed", ""))]}
    notebook["cells"].append(folders.text("My note.", "mine"))
    folders.save(tmp_path / name, notebook)
    for options, edition, backups in (
        (["--language", "zh"], "zh", 1),
        ([], "zh", 1),
        (["--language", "en"], "", 2),
    ):
        assert main(["update", str(tmp_path), *options]) == 0
        release = folders.load(source.NOTEBOOKS / edition / name)["cells"]
        expected = [answer if checked_names(one) else one["source"] for one in release]
        assert [c["source"] for c in folders.load(tmp_path / name)["cells"]] == [
            *expected,
            "My note.",
        ]
        assert read_progress(tmp_path).marks["first_gradient"].status == PASSED
        assert len(list(tmp_path.glob(f"{source.BACKUPS}/*/{name}"))) == backups


def test_the_export_is_in_chinese(tmp_path):
    with spoken("zh"):
        assert main(["export", str(tmp_path), "19", "--instructor", "--language", "zh"]) == 0
    for page in (tmp_path / "index.html", tmp_path / "19_your_first_kernel.html"):
        text = page.read_text("utf-8")
        assert '<html lang="zh">' in text and not english_in(shown(text))
