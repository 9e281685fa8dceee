"""A model's files, in a local folder or from Hugging Face. Only JSON and safetensors are read."""

import json
import logging
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from nnlab.core.errors import InputError, RunError

FILES = ["config.json", "preprocessor_config.json", "model*.safetensors*"]

log = logging.getLogger("nnlab")


class Found(NamedTuple):
    folder: Path
    revision: str  # the commit or, for a local folder, a hash of its files

    def settings(self, file: str) -> dict[str, Any]:
        path = self.folder / file
        try:
            return dict(json.loads(path.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError) as error:
            raise InputError(
                f"{path} is {'damaged' if path.exists() else 'missing'}. The pretrained step needs "
                "an image model as transformers saves it, with its preprocessor."
            ) from error


def find(name: str, revision: str | None) -> Found:
    if not all(map(find_spec, ("huggingface_hub", "torch", "transformers"))):
        raise InputError(
            "The pretrained step needs nnlab's `pretrained` extra. "
            "Run: pip install torch transformers"
        )
    is_local = Path(name).is_absolute()
    if is_local and not Path(name).is_dir():
        raise InputError(f"The pretrained model's folder {name} is missing. Put it back there.")
    folder = Path(name) if is_local else _snapshot(name, revision)
    if not _has_weights(folder):
        raise InputError(
            f"{name} has no model.safetensors. Weights in other forms can run code as they load, "
            "so nnlab does not read them. Choose another features.pretrained.model."
        )
    found = Found(folder, _digest(folder) if is_local else folder.name)
    if is_local and revision not in (None, found.revision):
        raise InputError(
            f"The model in {name} has changed: it is not revision {revision}. Restore it, "
            "or train again without features.pretrained.revision."
        )
    return found


def _snapshot(name: str, revision: str | None) -> Path:
    """A model that was downloaded before needs no network."""
    from huggingface_hub import errors, snapshot_download

    def fetch(*, offline: bool) -> Path:
        options: dict[str, Any] = {"allow_patterns": FILES, "local_files_only": offline}
        return Path(snapshot_download(name, revision=revision, **options))

    with suppress(OSError, ValueError):
        folder = fetch(offline=True)
        if _has_weights(folder) and all((folder / file).exists() for file in FILES[:2]):
            return folder
    log.info("Downloading %s from huggingface.co.", name)
    try:
        return fetch(offline=False)
    except Exception as error:  # the client raises its own errors, and its transport's
        response = getattr(error, "response", getattr(error.__cause__, "response", None))
        refused = getattr(response, "status_code", None) in (401, 403, 404)
        if refused or isinstance(error, errors.HFValidationError):
            wanted = f"{name} at revision {revision}" if revision else name
            raise InputError(
                f"features.pretrained.model: {wanted} is neither a folder nor a model that "
                "huggingface.co lets you download. Check its spelling."
            ) from error
        if isinstance(error, OSError) and error.errno:  # such as a full disk
            raise
        raise RunError(
            f"Could not download {name} from huggingface.co. Check the network, or give a folder "
            f"that holds the model as features.pretrained.model. ({error.__cause__ or error})"
        ) from error


def _has_weights(folder: Path) -> bool:
    return any(folder.glob("model*.safetensors"))


def _digest(folder: Path) -> str:
    state = xxhash.xxh3_128()
    for path in sorted(path for pattern in FILES for path in folder.glob(pattern)):
        state.update(path.read_bytes())
    return state.hexdigest()
