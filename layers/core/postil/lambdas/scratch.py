"""A function's temporary files."""

import os
import shutil
import tempfile
from pathlib import Path


def start_afresh() -> None:
    """After a crash or a timeout, Lambda starts the runtime again but keeps /tmp, with the file that was in hand."""
    folder = Path(tempfile.gettempdir(), "postil-scratch")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(exist_ok=True)
    # The variable is for Tesseract and LanceDB.
    tempfile.tempdir = os.environ["TMPDIR"] = str(folder)
