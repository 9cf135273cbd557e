"""XML by local names, which Strict and Transitional files share. Their namespaces differ."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TypeAlias

from lxml import etree

Element: TypeAlias = etree._Element


@lru_cache(maxsize=2048)
def local(qualified: str) -> str:
    return qualified.rpartition("}")[2]


def name(element: Element) -> str:
    return local(element.tag)


def children(element: Element | None, wanted: str) -> Iterator[Element]:
    return iter(()) if element is None else element.iterchildren(f"{{*}}{wanted}")


def descendants(element: Element | None, *wanted: str) -> Iterator[Element]:
    return iter(()) if element is None else element.iter(*(f"{{*}}{each}" for each in wanted))


def child(element: Element | None, *path: str) -> Element | None:
    for step in path:
        element = next(children(element, step), None)
    return element


def attribute(element: Element | None, wanted: str) -> str | None:
    for key, text in () if element is None else element.items():
        if local(key) == wanted:
            return str(text)
    return None


def reference(element: Element | None, wanted: str = "id") -> str | None:
    """The id of a relationship, such as `r:id`, which may stand beside a plain `id`."""
    for key, text in () if element is None else element.items():
        if str(key).endswith(f"relationships}}{wanted}"):
            return str(text)
    return None


def value(element: Element | None, *path: str) -> str | None:
    return attribute(child(element, *path), "val")


def integer(text: str | None, default: int = 0) -> int:
    try:
        return default if text is None else int(text)
    except ValueError:
        return default


def is_true(text: str | None) -> bool:
    return text in ("1", "true", "on")


def is_on(switch: Element | None) -> bool:
    """Word's switches, such as `<w:b/>`, are on unless they say otherwise."""
    return switch is not None and is_true(attribute(switch, "val") or "1")


def alternative(alternatives: Element) -> Element:
    """Of an `mc:AlternateContent`, which says one thing in several ways, the first way that has content."""
    content = ("t", "blip", "imagedata", "chart", "relIds")
    return next((way for way in alternatives if next(descendants(way, *content), None) is not None), alternatives[-1])
