"""The labels of numbered lists."""

_ROMAN = [
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
]
_LATIN = "abcdefghijklmnopqrstuvwxyz"
_RUSSIAN = "абвгдежзиклмнопрстуфхцчшщыэюя"
_ALPHABETS = {"lowerLetter": _LATIN, "upperLetter": _LATIN, "russianLower": _RUSSIAN, "russianUpper": _RUSSIAN}


def spell(number: int, style: str) -> str:
    """`style` is one of Word's number formats. Those of other scripts come out as digits."""
    if style == "none":
        return ""
    if style in _ALPHABETS and 0 < number < 1000:
        rounds, place = divmod(number - 1, len(_ALPHABETS[style]))
        label = _ALPHABETS[style][place] * (rounds + 1)
    elif style.endswith("Roman") and 0 < number < 4000:
        label = ""
        for worth, letters in _ROMAN:
            times, number = divmod(number, worth)
            label += letters * times
    else:
        return f"{number:02}" if style == "decimalZero" else str(number)
    return label.upper() if "upper" in style.lower() else label
