"""Describes a picture in words, with the `vision` extra."""

import threading
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from postil.errors import SetupNeeded
from postil.settings import Settings

if TYPE_CHECKING:
    from PIL.Image import Image

_QUESTION = "Describe this image in one or two sentences."
_MAX_TOKENS = 70
_SIDE = 512
_MODEL = threading.Lock()


def is_installed() -> bool:
    # The `models` extra brings torch and transformers too, and must not switch descriptions on by itself.
    return all(find_spec(name) for name in ("torch", "transformers", "accelerate"))


def describe(image: "Image", settings: Settings) -> str:
    import torch

    small = image.convert("RGB")
    small.thumbnail((_SIDE, _SIDE))
    with _MODEL, torch.inference_mode():
        processor, model = load(settings.vision_model)
        message = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": _QUESTION}]}
        prompt = processor.apply_chat_template([message], add_generation_prompt=True)
        inputs = processor(text=prompt, images=[small], return_tensors="pt")
        tokens = model.generate(**inputs, max_new_tokens=_MAX_TOKENS, do_sample=False, repetition_penalty=1.1)
    answer: str = processor.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
    answer = " ".join(answer.split())
    # An answer that ran out of tokens ends at its last whole sentence.
    return answer[: answer.rfind(".") + 1] or answer


@cache
def load(name: str) -> tuple[Any, Any]:
    """The processor and the model, downloaded on first use."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()

    def loaded(**options: bool) -> tuple[Any, Any]:
        processor = transformers.AutoProcessor.from_pretrained(name, **options)
        model = transformers.AutoModelForImageTextToText.from_pretrained(name, dtype=torch.float32, **options)
        # Tiles serve to read small print, which OCR does, and would take 17 times as long.
        processor.image_processor.do_image_splitting = False
        return processor, model.eval()

    try:
        try:
            return loaded(local_files_only=True)
        except (OSError, ValueError):
            return loaded()
    except (OSError, ValueError, ImportError) as error:
        raise SetupNeeded(
            f"The model {name} (POSTIL_VISION_MODEL) could not be loaded ({type(error).__name__}). Check its name, "
            "and connect to the Hugging Face hub or set HF_ENDPOINT to a mirror."
        ) from error
