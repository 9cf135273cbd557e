"""Decides a question, such as "is this a heading?", by many named signs that each have a weight."""

from collections.abc import Mapping
from dataclasses import dataclass

Signs = Mapping[str, float]
"""How far each sign holds, by its name: True or False, or a share between 0 and 1."""


@dataclass(frozen=True, slots=True)
class Weights:
    """Weights are log odds, so a logistic regression can fit them, and a score above 0 means "more likely than not"."""

    prior: float
    """The score where no sign holds."""
    of_sign: Mapping[str, float]

    def score(self, signs: Signs) -> float:
        return self.prior + sum(self.of_sign[name] * degree for name, degree in signs.items())
