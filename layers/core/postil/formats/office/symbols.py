"""Fonts that have signs at the places of letters. In Wingdings 2, `R` is a ticked box."""

import re


def _table(letters: str, signs: str) -> dict[str, str]:
    return dict(zip(letters, signs, strict=True))


_FONTS = {
    "symbol": _table("abgdezhqiklmnxoprstufcywDFGLPQSW£³±´¸¹»°¥®¬·", "αβγδεζηθικλμνξοπρστυφχψωΔΦΓΛΠΘΣΩ≤≥±×÷≠≈°∞→←•"),
    "wingdings": _table("üûþýxopqr¨nlm¡¤àèJKL§", "✓✗☑☒☒☐☐☐☐☐■●○○◉→→☺😐☹▪"),
    "wingdings 2": _table("POQRSTV£*05¢\x98\x99\x9a\x9e", "✓✗☒☑☒☒⊗☐☐☐☐■●○○◉"),
    "wingdings 3": {},
    "webdings": _table("arcg", "✓✗☐■"),
}
_PRIVATE = re.compile("[\uf020-\uf0ff]")


def is_symbol_font(font: str | None) -> bool:
    return (font or "").lower() in _FONTS


def shown(text: str, font: str | None) -> str:
    """A sign is stored as the letter at its place, or as that letter's code plus 0xF000."""
    font = (font or "").lower()
    if font in _FONTS:
        return "".join(_sign(char, font) for char in text)
    if text.isascii():
        return text
    return _PRIVATE.sub(lambda found: _sign(found[0], "symbol"), text)


def of_code(code: str | None, font: str | None) -> str:
    """For Word's `w:sym`, which gives the code in hexadecimal."""
    if not code or not re.fullmatch("[0-9A-Fa-f]{1,4}", code):
        return " "
    return shown(chr(int(code, 16)), font)


def _sign(char: str, font: str) -> str:
    if _PRIVATE.match(char):
        char = chr(ord(char) & 0xFF)
    if char.isspace() or ord(char) > 0xFF:
        return char
    return _FONTS[font].get(char, char if font == "symbol" else "•")
