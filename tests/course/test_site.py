"""The browser edition's parts that need no browser."""

import base64
import gzip
import http.client
import io
import zipfile

import pytest

from opsviz.course import source
from opsviz.course.cli import main
from opsviz.course.site import build, serve, work
from tests.browser.site import running
from tests.course import folders


def published(tmp_path, **files):
    made = tmp_path / "-".join(["made", *files, *files.values()])
    made.mkdir()
    for name, text in files.items():
        (made / f"{name}.html").write_text(text)
    build.publish(made, tmp_path / "site")
    return tmp_path / "site"


def test_a_build_replaces_and_removes_only_its_own(tmp_path):
    site = published(tmp_path, index="one", old="old", edited="ours")
    for name in ("edited", "mine"):
        (site / f"{name}.html").write_text("mine")
    published(tmp_path, index="two")
    assert {p.stem: p.read_text() for p in site.glob("*.html")} == {
        "index": "two",
        "edited": "mine",
        "mine": "mine",
    }
    before = folders.contents(site)
    with pytest.raises(ValueError, match="mine.html was not written by"):
        published(tmp_path, index="three", mine="ours")
    assert folders.contents(site) == before


def test_the_server_keeps_to_loopback_and_to_the_site(tmp_path):
    site = published(tmp_path, index="page")
    (site / "solutions.html").write_text("mine")
    server = serve.Server(site)
    assert server.server_address[0] == "127.0.0.1"
    with running(server) as port:

        def get(path, **headers):
            connection = http.client.HTTPConnection("127.0.0.1", port)
            connection.request("GET", path, headers=headers)
            return connection.getresponse()

        page = get("/", **{"Accept-Encoding": "gzip"})
        assert gzip.decompress(page.read()) == b"page"
        assert get("/", **{"If-None-Match": page.headers["ETag"]}).status == 304
        assert {get(path).status for path in ("/solutions.html", f"/{build.WRITTEN}")} == {404}


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, content in files.items():
            writer.writestr(name, content)
    return archive.getvalue()


def test_restoring_leaves_out_lessons_with_no_work(tmp_path):
    main(["update", str(tmp_path)])
    first, second = (path.name for path in source.notebooks()[:2])
    worked = folders.load(tmp_path / first)
    worked["cells"].append(folders.text("笔记", "mine"))
    files = {
        first: {"type": "notebook", "content": worked},
        second: {"type": "notebook", "content": folders.load(tmp_path / second)},
        "data/rms.py": {"type": "file", "format": "text", "content": "é"},
    }
    restored = work.unpacked(work.packed(files, "en"))
    assert list(restored) == [first, "data/rms.py"]
    assert restored[first]["content"]["cells"] == worked["cells"]
    assert base64.b64decode(restored["data/rms.py"]["content"]).decode() == "é"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"not a zip", "not a zip"),
        (zipped({"a.txt": ""}), "no notebook"),
        (zipped({"../a.ipynb": ""}), "lead out"),
    ],
    ids=["damaged", "empty", "escaping"],
)
def test_a_bad_download_is_named_and_unpacks_nothing(tmp_path, content, cause, capsys):
    (tmp_path / "work.zip").write_bytes(content)
    for command in ("lab", "status"):
        assert main([command, str(tmp_path / "work.zip")]) == 1
        assert cause in capsys.readouterr().err
    assert len(list(tmp_path.iterdir())) == 1


def test_a_download_never_replaces_a_folder(tmp_path, capsys):
    (tmp_path / "work.zip").write_bytes(zipped({"a.ipynb": "{}"}))
    (tmp_path / "work").mkdir()
    assert main(["lab", str(tmp_path / "work.zip")]) == 1
    assert "newer work" in capsys.readouterr().err and not any((tmp_path / "work").iterdir())
