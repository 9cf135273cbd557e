"""Amounts in running text, as a search takes them: one spelling for all the ways to write each."""

import re

_SEPARATOR = "[,.'’ \u00a0\u2009\u202f]"
# Indian amounts have groups of two before the last. Below 100, a number such as 3.10 may as well be a version.
AMOUNT = re.compile(
    rf"""(?<![\w.,])(?P<whole>
        [1-9]\d{{0,2}} (?P<separator>{_SEPARATOR}) \d{{3}} (?:(?P=separator)\d{{3}}){{0,4}}
        | [1-9]\d? (?:,\d\d){{1,5}} ,\d{{3}}
        | [1-9]\d{{3,11}}
        | [1-9]\d\d (?=[.,]\d\d?\b)
    ) (?:[.,](?P<fraction>\d+))? (?!\w|[.,]\d)""",
    re.VERBOSE,
)


def plain_amount(amount: re.Match[str]) -> str:
    """`56,701.50` and `56.701,5` are both `56701.5`."""
    whole = re.sub(r"\D", "", amount["whole"])
    if fraction := (amount["fraction"] or "").rstrip("0"):
        return f"{whole}.{fraction}"
    return whole


def amount_pattern(plain: str) -> str:
    """Matches each way to write a `plain_amount`, and no part of a longer one."""
    whole, _, fraction = plain.partition(".")
    digits = f"{_SEPARATOR}?".join(whole[:-2]) + whole[-2:]
    decimals = f"[.,]{fraction}0*" if fraction else "(?:[.,]00?)?"
    return rf"(?<!\d[.,]){digits}{decimals}(?![.,]\d)"
