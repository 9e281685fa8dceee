"""Running an image model in PyTorch."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
import transformers

from nnlab.core.arrays import Array
from nnlab.core.errors import InputError
from nnlab.pretrained.finding import Found


class Encoder:
    def __init__(self, name: str, found: Found, size: int) -> None:
        self.name, self.size, self.model = name, size, _load(name, found)
        preprocessor = found.settings("preprocessor_config.json")
        self.mean, self.deviation = (
            torch.tensor(preprocessor.get(key, usual)).reshape(-1, 1, 1)
            for key, usual in (("image_mean", 0.0), ("image_std", 1.0))
        )
        resizable = "interpolate_pos_encoding" in inspect.signature(self.model.forward).parameters
        self.options = {"interpolate_pos_encoding": True} if resizable else {}
        parameters = [name for name, _ in self.model.named_parameters()]
        self.has_class_token = any(n.endswith(("cls_token", "class_embedding")) for n in parameters)
        if self.model.config.model_type == "dinov2":
            # After the last attention no token reaches another, and only the class token is used.
            last_mlp = self.model.get_submodule("encoder.layer")[-1].mlp
            last_mlp.register_forward_pre_hook(lambda _, inputs: inputs[0][:, :1])

    def __call__(self, images: Array) -> Array:
        """From (n, 1 or 3, height, width) in [0, 1]: the class token, or the mean over places."""
        sides = self.size, self.size
        x = torch.nn.functional.interpolate(
            torch.from_numpy(images), sides, mode="bicubic", antialias=True
        )
        x = (x.clamp(0, 1).expand(-1, 3, -1, -1) - self.mean) / self.deviation
        try:
            with torch.inference_mode(), torch.autocast("cpu", enabled=has_bfloat16()):
                hidden = self.model(pixel_values=x, **self.options).last_hidden_state.float()
        except (RuntimeError, ValueError) as error:
            raise InputError(
                f"{self.name} cannot take pictures of {self.size} pixels a side ({error}). "
                "Change features.pretrained.size."
            ) from error
        if hidden.ndim == 4:
            return np.array(hidden.mean((2, 3)).numpy())
        return np.array((hidden[:, 0] if self.has_class_token else hidden.mean(1)).numpy())


def has_bfloat16() -> bool:
    """In hardware it is several times as fast as float32, and emulated several times slower."""
    return any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))


def _load(name: str, found: Found) -> torch.nn.Module:
    remedy = "Choose another features.pretrained.model."
    try:
        with _silence():
            model, loading = transformers.AutoModel.from_pretrained(
                found.folder,
                use_safetensors=True,
                trust_remote_code=False,
                local_files_only=True,
                attn_implementation="eager",  # left to its config, a model could name code to fetch
                dtype=torch.float32,
                output_loading_info=True,
            )
    except Exception as error:  # damaged and foreign files fail in many ways
        cause = str(error).partition("\n")[0]
        raise InputError(f"{name} cannot be loaded: {cause} {remedy}") from error
    if missing := sorted(key for key in loading["missing_keys"] if "pooler" not in key):
        raise InputError(f"{name} lacks the weights of {missing[0]}. {remedy}")
    model = getattr(model, "vision_model", model)  # of a model for both text and images
    if model.main_input_name != "pixel_values":
        raise InputError(f"{name} is not a model of images. {remedy}")
    assert isinstance(model, torch.nn.Module)
    return model.eval()


@contextmanager
def _silence() -> Iterator[None]:
    """Loading draws a bar, and lists the unused weights of a classifier's head."""
    logging = transformers.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
