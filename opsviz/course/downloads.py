"""The zip file in which the browser edition hands a learner their work."""

import io
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from opsviz.course.files import write_whole

MOST_BYTES = 2**28


def is_download(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and not path.is_dir()


def files_in(download: Path | io.BytesIO) -> dict[str, bytes]:
    """The files of the course, by their paths from its folder."""
    try:
        with zipfile.ZipFile(download) as archive:
            files = {PurePosixPath(i.filename): i for i in archive.infolist() if not i.is_dir()}
            if sum(entry.file_size for entry in files.values()) > MOST_BYTES:
                raise ValueError(f"the zip file holds more than {MOST_BYTES // 2**20} MiB")
            if any(
                path.is_absolute() or ".." in path.parts or {*"\\:"} & {*str(path)}
                for path in files
            ):
                raise ValueError("the zip file has paths that lead out of its folder")
            homes = [path.parent for path in files if path.match("[!.]*.ipynb")]
            if not homes:
                raise ValueError("the zip file holds no notebook")
            home = min(homes, key=lambda folder: len(folder.parts))
            inside = (path for path in files if path.is_relative_to(home))
            return {str(path.relative_to(home)): archive.read(files[path]) for path in inside}
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise ValueError(f"it is not a zip file that can be read ({error})") from None


def unpack(download: Path, folder: Path) -> Path:
    for name, content in files_in(download).items():
        write_whole(folder / name, content)
    return folder


def beside(download: Path) -> Path:
    """Unpacks it into a new folder of the same name."""
    folder = download.with_suffix("")
    if folder.exists():
        raise ValueError(
            f"{folder} is there already, and may hold newer work. Open that folder, or give "
            "the zip file another name"
        )
    return unpack(download, folder)
