"""Fetching a named set, checking it, and writing it in the course layout."""

import hashlib
import logging
import lzma
import time
import zlib
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from nnlab.core.errors import InputError, RunError
from nnlab.core.files import replacing
from nnlab.core.progress import Progress, silent
from nnlab.data.catalogue import data_folder
from nnlab.data.course import write_course_file
from nnlab.data.official import DOWNLOADS, Archive, Download
from nnlab.data.readers.packing import unpacked

log = logging.getLogger("nnlab")

PAUSES = (0, 2, 10)  # seconds before each round of the addresses
SILENT_SECONDS = 30  # after which a server counts as gone


def get(name: str, local: Path | None = None, progress: Progress = silent) -> Path:
    """Write the set into the data folder, from the official addresses or from `local` archives."""
    path, download = data_folder() / f"{name}.rdata", DOWNLOADS[name]
    if path.exists():
        log.warning(f"{path} is already there and is left as it is. Move it away to get it anew.")
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".nnlab-", dir=path.parent) as scratch:
        contents = [
            _read_local(archive, download, local) if local else _obtain(archive, download, progress)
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


def _read_local(archive: Archive, download: Download, local: Path) -> bytes:
    """`local` is the archive, another of the set's archives, or the folder that holds them."""
    folder = local if local.is_dir() else local.parent
    is_single = local.is_file() and archive.unpacked_sha256 is None
    names = [local.name] if is_single else [archive.name, archive.name.removesuffix(".gz")]
    path = next((folder / name for name in names if (folder / name).is_file()), None)
    remedy = f"Get {download.mirrors[0]}{archive.name}, or leave out --from."
    if path is None:
        raise InputError(f"{folder} has no {archive.name}. {remedy}")
    with path.open("rb") as file:
        content = file.read(2**28)  # larger than any official file
    if _is_official(content, archive):
        return content
    with suppress(OSError, EOFError, zlib.error, lzma.LZMAError):
        if hashlib.sha256(unpacked(content).read(2**28)).hexdigest() == archive.unpacked_sha256:
            return content
    if "python" in path.name:
        raise InputError(f"{path} is the Python version, whose pickles could run code. {remedy}")
    raise InputError(
        f"{path} has the wrong SHA-256: it is damaged, or belongs to another set. {remedy}"
    )


def _is_official(content: bytes, archive: Archive) -> bool:
    return hashlib.sha256(content).hexdigest() == archive.sha256


def _obtain(archive: Archive, download: Download, progress: Progress) -> bytes:
    kept = data_folder() / archive.name
    if kept.is_file() and _is_official(content := kept.read_bytes(), archive):
        return content
    content = _fetch(archive, download, progress)
    if download.keep and not kept.exists():
        with replacing(kept) as file:
            file.write(content)
        log.info(f"{kept} is kept, as another set is made from it too. It may be deleted.")
    return content


class _FetchError(Exception):
    def __init__(self, reason: str, *, passing: bool = False) -> None:
        super().__init__(reason)
        self.passing = passing  # whether to ask again


def _fetch(archive: Archive, download: Download, progress: Progress) -> bytes:
    """From the first address that gives it. Those that are busy or break off get more turns."""
    urls = [mirror + archive.name for mirror in download.mirrors]
    failures: dict[str, _FetchError] = {}
    for pause in PAUSES:
        if urls and pause:
            log.info(f"Trying again in {pause} seconds: {failures[urls[0]]}.")
            time.sleep(pause)
        for url in urls:
            try:
                return _fetch_from(url, archive, progress)
            except _FetchError as failure:
                failures[url] = failure
        urls = [url for url in urls if failures[url].passing]
    causes = [f"  {url}: {failure}" for url, failure in failures.items()]
    remedy = "Try again, or download the archives yourself and give their folder with --from."
    raise RunError("\n".join([f"Could not download {archive.name}.", *causes, remedy]))


def _fetch_from(url: str, archive: Archive, progress: Progress) -> bytes:
    import requests

    content = bytearray()
    try:
        with requests.get(url, stream=True, timeout=SILENT_SECONDS) as response:
            if not response.ok:
                status = response.status_code
                raise _FetchError(f"HTTP status {status}", passing=status >= 500 or status == 429)
            for chunk in response.iter_content(2**16):
                content += chunk
                if len(content) > 2 * archive.size + 2**20:
                    raise _FetchError("the file is far larger than the official one")
                progress(archive.name, min(len(content), archive.size), archive.size)
    except requests.exceptions.SSLError as error:
        advice = "If your network has its own certificate, name it in REQUESTS_CA_BUNDLE"
        raise _FetchError(f"TLS failed ({_root_cause(error)}). {advice}") from None
    except (requests.exceptions.ProxyError, ValueError) as error:  # all else in the URL is sound
        advice = "Check HTTPS_PROXY and HTTP_PROXY"
        raise _FetchError(f"the proxy failed ({_root_cause(error)}). {advice}") from None
    except OSError as error:
        raise _FetchError(f"the connection failed ({_root_cause(error)})", passing=True) from None
    if _is_official(whole := bytes(content), archive):
        return whole
    if "html" in response.headers.get("Content-Type", ""):
        raise _FetchError("a web page came in its place, such as a network's login page")
    raise _FetchError("the file has the wrong SHA-256")


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or (not error.__suppress_context__ and error.__context__):
        error = cause
    return str(getattr(error, "strerror", None) or error)
