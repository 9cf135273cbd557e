"""The SAM CLI, and the Docker that it builds with."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Final

from postil.errors import SetupNeeded, Unavailable

PROJECT: Final = Path(__file__).parents[2]


@dataclass(frozen=True)
class Sam:
    parameters: Sequence[str] = ()
    """The template's, as `Name=value`. Of two for one name, the later counts."""
    variables: Mapping[str, str] = field(default_factory=lambda: dict(os.environ))
    program: Path = PROJECT / ".tools/sam/bin/sam"

    def given(self, name: str) -> str | None:
        values = [word.partition("=")[2] for word in self.parameters if word.startswith(f"{name}=")]
        return values[-1] if values else None

    def with_parameters(self, **values: object) -> "Sam":
        return replace(self, parameters=[*self.parameters, *(f"{name}={value}" for name, value in values.items())])

    def run(self, *words: str, stdin: str | None = None) -> None:
        command = [str(self.program), *words]
        if self.parameters:
            command += ["--parameter-overrides", *map(_quoted, self.parameters)]
        # The layer's Makefile needs a `python3` that has pip.
        path = f"{self.program.parent}{os.pathsep}{self.variables['PATH']}"
        variables = {**self.variables, "PATH": path, "SAM_CLI_TELEMETRY": "0"}
        if subprocess.run(command, cwd=PROJECT, env=variables, input=stdin, text=True).returncode:
            raise Unavailable(f"`sam {words[0]}` failed. Its own message is above.")


def _quoted(parameter: str) -> str:
    """SAM splits a value at its spaces, though the shell passed it as one word."""
    name, _, value = parameter.partition("=")
    if " " in value and not value.startswith(('"', "'")):
        return f'{name}="{value}"'
    return parameter


def docker(*words: str) -> str | None:
    """What the command prints, or None if it fails."""
    try:
        done = subprocess.run(["docker", *words], capture_output=True, text=True, timeout=60)
    except subprocess.TimeoutExpired:
        return None
    return None if done.returncode else done.stdout.strip()


def check_docker() -> None:
    if not shutil.which("docker"):
        raise SetupNeeded("The functions' image is built with Docker, which is not on the PATH. Install it.")
    if docker("info") is None:
        raise SetupNeeded("Docker does not answer. Start it, and check that `docker info` works without sudo.")
    if docker("buildx", "version") is None:
        raise SetupNeeded("The image is built with BuildKit. Install Docker's buildx plugin.")
