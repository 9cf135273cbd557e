"""Loads and runs the two models. They are files in the `rapidocr` package, whose own code is never imported."""

from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from postil.errors import SetupNeeded

Pixels = NDArray[np.uint8]
Chances = NDArray[np.float32]

_DETECTOR = "PP-OCRv6_det_small.onnx"
_RECOGNISER = "PP-OCRv6_rec_small.onnx"


def text_chances(grey: Pixels) -> Chances:
    """For each pixel, how likely it lies along the middle of a line of text. Both sides are multiples of 32."""
    chances: Chances = _run(_DETECTOR, grey)[0]
    return chances


def letter_chances(strip: Pixels) -> Chances:
    """For each step along a line that is 48 pixels high, how likely each entry of the alphabet is."""
    return _run(_RECOGNISER, strip)


@cache
def alphabet() -> list[str]:
    """The first entry stands for no letter, and the last is the space."""
    letters = _session(_RECOGNISER).get_modelmeta().custom_metadata_map["character"]
    return ["", *letters.split("\n"), " "]


def free_memory() -> None:
    """Each model keeps its working memory, which saves a fifth of its time, and gives it back only after a run."""
    import onnxruntime

    options = onnxruntime.RunOptions()
    options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
    for model, height in ((_DETECTOR, 32), (_RECOGNISER, 48)):
        _session(model).run(None, {"x": np.zeros((1, 3, height, 32), np.float32)}, options)


def _run(model: str, grey: Pixels) -> Chances:
    # A batch is no faster than its lines one by one, and its padding would make a line depend on the others.
    values = grey.astype(np.float32) / 127.5 - 1
    answer: Chances = _session(model).run(None, {"x": np.stack([values] * 3)[np.newaxis]})[0][0]
    return answer


@cache
def _session(model: str) -> Any:
    import onnxruntime

    # For a program that imported it before Postil could set ORT_DISABLE_TELEMETRY.
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Pages are read side by side already.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Hardly two inputs have the same shape, so a plan of memory for each would only pile up.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(_path(model), options, providers=["CPUExecutionProvider"])


def _path(model: str) -> Path:
    for package in metadata.distributions(name="rapidocr"):
        path = Path(str(package.locate_file(f"rapidocr/models/{model}")))
        if path.is_file():
            return path
    raise SetupNeeded(
        f"The OCR model {model} is missing from the package `rapidocr`, so scans cannot be read. "
        "Install Postil again, then run `postil retry`."
    )
