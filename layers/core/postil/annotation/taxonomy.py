"""The categories, labels, subtypes and relation types that a session allows."""

import json
from pathlib import Path
from typing import Annotated, Final

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from postil.annotation.validation_errors import parsed, refusal
from postil.errors import InvalidArgument
from postil.validation import plain_faults

# start_session returns the taxonomy, and an error may list any part of it.
_MAX_JSON_CHARS = 16_000
_SHAPE = '{"categories": {"ID": {"label": "…", "subtypes": ["…"]}}, "relation_types": ["…"]}'

Name = Annotated[str, Field(min_length=1, max_length=100)]


class Category(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    label: Name
    subtypes: list[Name] = []


class Taxonomy(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    categories: dict[Name, Category] = Field(min_length=1)
    relation_types: list[Name] = ["dependencies", "footnotes", "references"]

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(category.label for category in self.categories.values()))

    def joined(self, other: "Taxonomy") -> "Taxonomy":
        """With the other's terms too. A category that both have takes the other's label."""
        categories = self.categories | other.categories
        for name in self.categories.keys() & other.categories.keys():
            subtypes = list(dict.fromkeys([*self.categories[name].subtypes, *other.categories[name].subtypes]))
            categories[name] = Category(label=other.categories[name].label, subtypes=subtypes)
        relation_types = list(dict.fromkeys([*self.relation_types, *other.relation_types]))
        return Taxonomy(categories=categories, relation_types=relation_types)


FEE_SCHEDULES: Final = Taxonomy(
    categories={
        "fee_schedule": Category(
            label="Fee Schedule",
            subtypes=[
                "participant_fee",
                "legal_regulatory_fee",
                "port_fees_and_other_services",
                "market_data_fees",
                "fees_and_rebates",
            ],
        ),
        "footnotes": Category(label="Footnotes", subtypes=["reference"]),
    }
)


def checked_taxonomy(given: object, name: str = "`taxonomy`") -> Taxonomy:
    """From an object or its JSON. `name` tells where it came from."""
    value = parsed(given, name)
    try:
        taxonomy = Taxonomy.model_validate(value)
    except ValidationError as error:
        faults = [
            InvalidArgument(f"`{'.'.join(str(step)[:80] for step in fault['loc']) or 'taxonomy'}`: {fault['msg']}.")
            for fault in plain_faults(error.errors(), value)
        ]
        raise refusal(f"{name} must have the form {_SHAPE}.", faults) from None
    if (size := len(json.dumps(taxonomy.model_dump()))) > _MAX_JSON_CHARS:
        raise InvalidArgument(
            f"{name} takes {size:,} characters of JSON, and may take {_MAX_JSON_CHARS:,}. Use tags for the finer terms."
        )
    return taxonomy


def default_taxonomy(path: Path | None) -> Taxonomy:
    if path is None:
        return FEE_SCHEDULES
    try:
        return checked_taxonomy(path.expanduser().read_bytes(), "The file that POSTIL_TAXONOMY names")
    except OSError as error:
        raise InvalidArgument(
            f"The file that POSTIL_TAXONOMY names cannot be read ({error.strerror}). Correct it, or give `taxonomy`."
        ) from None
