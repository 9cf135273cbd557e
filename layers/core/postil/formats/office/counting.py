"""The labels of numbered lists."""

_ROMAN = [
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
]


def spell(number: int, style: str) -> str:
    """`style` is one of Word's number formats. Those of other scripts come out as digits."""
    if style == "none":
        return ""
    if style.endswith("Letter") and 0 < number < 1000:
        label = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif style.endswith("Roman") and 0 < number < 4000:
        label = ""
        for worth, letters in _ROMAN:
            times, number = divmod(number, worth)
            label += letters * times
    else:
        return f"{number:02}" if style == "decimalZero" else str(number)
    return label.upper() if style.startswith("upper") else label
