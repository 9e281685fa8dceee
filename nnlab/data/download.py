"""Fetching a named set, checking it, and writing it in the course layout."""

import hashlib
import logging
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from nnlab.core.errors import InputError, RunError
from nnlab.core.progress import Progress, silent
from nnlab.data.catalogue import data_folder
from nnlab.data.course import write_course_file
from nnlab.data.official import DOWNLOADS, Archive, Download
from nnlab.data.readers.packing import unpacked

log = logging.getLogger("nnlab")


def get(name: str, local: Path | None = None, progress: Progress = silent) -> Path:
    """Write the set into the data folder, from the official addresses or from `local` archives."""
    path, download = data_folder() / f"{name}.rdata", DOWNLOADS[name]
    if path.exists():
        log.warning(f"{path} is already there and is left as it is. Move it away to get it anew.")
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".nnlab-", dir=path.parent) as scratch:
        contents = [
            _read_local(archive, local) if local else _fetch(archive, download, scratch, progress)
            for archive in download.archives
        ]
        train, test = (
            (images[:rows], labels[:rows])
            for (images, labels), rows in zip(download.read(contents), download.rows, strict=True)
        )
        log.info(f"Writing {len(train[1]):,} training and {len(test[1]):,} test images.")
        draft = Path(scratch, path.name)
        write_course_file(draft, train, test)
        if not path.exists():  # it may have appeared meanwhile
            draft.replace(path)
    return path


def _read_local(archive: Archive, local: Path) -> bytes:
    """`local` is the archive, another of the set's archives, or the folder that holds them."""
    folder = local if local.is_dir() else local.parent
    is_single = local.is_file() and archive.unpacked_sha256 is None
    names = [local.name] if is_single else [archive.name, archive.name.removesuffix(".gz")]
    path = next((folder / name for name in names if (folder / name).is_file()), None)
    if path is None:
        raise InputError(f"{folder} has no {archive.name}. Put the official archives there.")
    with path.open("rb") as file:
        content = file.read(2**28)  # larger than any official file
    if hashlib.sha256(content).hexdigest() == archive.sha256:
        return content
    with suppress(OSError, EOFError, zlib.error):
        if hashlib.sha256(unpacked(content).read(2**28)).hexdigest() == archive.unpacked_sha256:
            return content
    raise InputError(
        f"{path} has the wrong SHA-256: it is damaged, or belongs to another set. "
        "Download it again, or leave out --from."
    )


def _fetch(archive: Archive, download: Download, scratch: str, progress: Progress) -> bytes:
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    failures = []
    for mirror in download.mirrors:
        url = mirror + archive.name
        downloader = pooch.HTTPDownloader(progressbar=_Bar(archive, progress), chunk_size=2**16)
        try:
            saved = pooch.retrieve(
                url, archive.sha256, archive.name, scratch, downloader=downloader
            )
            return Path(saved).read_bytes()
        except ValueError:
            failures.append(f"  {url}: the file has the wrong SHA-256")
        except OSError as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            reason = f"HTTP status {status}" if status else error.strerror
            failures.append(f"  {url}: {reason or 'the connection failed or broke off'}")
    remedy = "Try again, or download the archives yourself and give their folder with --from."
    raise RunError("\n".join([f"Could not download {archive.name}.", *failures, remedy]))


@dataclass
class _Bar:
    """What pooch takes for a progress bar."""

    archive: Archive
    progress: Progress
    done: int = 0

    def update(self, size: int) -> None:
        self.done += size
        if self.done > 2 * self.archive.size + 2**20:
            raise ValueError("far larger than the official file")
        self.progress(self.archive.name, min(self.done, self.archive.size), self.archive.size)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass
