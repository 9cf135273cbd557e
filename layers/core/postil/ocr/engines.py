"""Chooses between PP-OCR, which is more exact, and Tesseract, which knows more scripts."""

from postil.settings import Settings

# These are Tesseract's names for the languages whose letters are all in the recogniser's own list. That list has no
# Cyrillic, Arabic, Hebrew, Korean or Indic letters, and lacks the accented vowels of Greek and Vietnamese.
_LATIN_SCRIPT = (
    "afr aze bos bre cat ces cos cym dan deu eng epo est eus fao fil fin fra fry gla gle glg hat hrv hun ind isl ita "
    "jav lat lav lit ltz mlt mri msa nld nor oci pol por que ron slk slv spa sqi srp_latn sun swa swe tgl tur uzb"
)
_PP_OCR_LANGUAGES = frozenset([*_LATIN_SCRIPT.split(), "chi_sim", "chi_tra", "jpn"])


def uses_tesseract(settings: Settings) -> bool:
    """One language that PP-OCR lacks is enough, since it would write that language's words in letters that it has."""
    return settings.ocr_engine == "tesseract" or not _PP_OCR_LANGUAGES.issuperset(settings.ocr_languages.split("+"))
