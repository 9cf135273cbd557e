"""Tells whether a text is in English, for embedding models that know no other language."""

import re
import unicodedata

_SAMPLES, _SAMPLE_CHARS = 40, 500
_MIN_LETTERS = 20
_WORD = re.compile(r"(?<![\w./=-])[^\W\d_]+(?![\w/=-]|\.\w)")
_PARTICLES = re.compile(r"( (d[aeiou]|de[lnr]|dos|l[ae]|los|v[ao]n))+ (?=[A-Z])")
"""The small words within names."""
_ENGLISH = frozenset(
    """
    the of and to that with for this are was were from have has not which you it be by or at as will can
    """.split()  # noqa: SIM905
)
# The commonest words of languages in the Latin script, less those that are also English or common in English tables.
_OTHER = frozenset(
    """
    le les des du une est et dans pour qui que sur pas au aux ce il elle vous nous je ne sont avec der das und ist
    nicht ein eine einen mit von zu den dem auf für sich im auch wird werden sie bei el los las una por con para
    es se su lo como más pero de la en um uma não os ao são da em dos di che della per sono gli nel alla è anche
    het een van dat niet zijn voor op te ook wordt och att det som är av på inte og er til ikke af ja ei että oli
    kun ovat się nie na że jest oraz przez jsou pro nebo az és hogy nem egy și în cu pe este ve bir bu için ile
    yang dan untuk dengan dari tidak ini của và là không các ng ang mga sa kwa ya wa
    """.split()  # noqa: SIM905
)


def warnings_for(text: str, model: str) -> list[str]:
    """For a model that knows only English."""
    if not is_foreign(text):
        return []
    return [
        f"The document does not seem to be in English, the only language of the embedding model {model}. With that "
        "model, search finds its exact words, but little by meaning. Set POSTIL_MODEL to a multilingual model, then "
        "run `postil reindex`."
    ]


def is_foreign(text: str) -> bool:
    """Only on evidence: figures, code and lists of names are in no language."""
    step = max(_SAMPLE_CHARS, len(text) // _SAMPLES)
    sample = "".join(text[start : start + _SAMPLE_CHARS] for start in range(0, len(text), step))
    sample = _PARTICLES.sub(" ", sample)
    scripts = [unicodedata.name(char, "").partition(" ")[0] for char in sample if char.isalpha()]
    latin = scripts.count("LATIN")
    # One such character says as much as several letters.
    other = len(scripts) - latin + 2 * sum(map(scripts.count, ("CJK", "HIRAGANA", "KATAKANA", "HANGUL")))
    if other > max(latin, _MIN_LETTERS):
        return True
    # Names have capitals, and say nothing about the language around them.
    words = [word for word in _WORD.findall(sample) if word.islower()]
    english = sum(word in _ENGLISH for word in words)
    foreign = [word for word in words if word in _OTHER or (len(word) > 1 and not word.isascii())]
    return len(set(foreign)) >= 3 and len(foreign) > max(1.5 * english, len(words) / 12)
