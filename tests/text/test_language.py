import pytest

from postil.text.language import is_foreign

ENGLISH = "Fire the kiln slowly, and let it cool overnight before you open the door. "


@pytest.mark.parametrize(
    "text",
    [
        "Le four doit refroidir pendant la nuit, et il ne faut pas ouvrir la porte avant le matin.",
        "Der Ofen muss über Nacht abkühlen, und die Tür darf nicht vor dem Morgen geöffnet werden.",
        "El horno debe enfriarse durante la noche, y no se abre la puerta hasta la mañana.",
        "De oven moet een nacht afkoelen en de deur mag niet voor de ochtend open.",
        "Piec musi stygnąć przez całą noc i nie wolno otwierać drzwi przed świtem.",
        "Tungku harus dingin semalaman dan pintu tidak boleh dibuka untuk pemeriksaan.",
        "Печь должна остывать всю ночь, и дверь нельзя открывать до утра.",
        "窯は一晩かけて冷まします。",
        "يجب أن يبرد الفرن طوال الليل قبل فتح الباب",
    ],
)
def test_other_languages_are_noticed_even_after_an_english_opening(text):
    assert is_foreign(text)
    assert is_foreign(ENGLISH * 10 + f"{text} " * 400)


@pytest.mark.parametrize(
    "text",
    [
        "",
        ENGLISH,
        ENGLISH * 5 + "The motto is « le feu et la terre », or 火と土.",
        "| José de la Peña | Zürich | 12 |\n| Zoë van der Berg | São Paulo | 7 |\n" * 50,
        "| 1.5 | 2024-03-01 | α | μ |\n",
        "for el in os.listdir(path): da = el.se(en=1)\nreturn sorted(items, key=len) if items else None",
    ],
)
def test_english_names_figures_and_code_are_not(text):
    assert not is_foreign(text)


def test_a_foreign_document_is_added_with_a_warning_that_names_the_remedy(postil):
    (warning,) = postil.add("Печь должна остывать всю ночь, и дверь нельзя открывать до утра.")["warnings"]
    assert "`postil reindex --model multilingual`" in warning
    assert postil.add(ENGLISH, filename="english.md")["warnings"] == []
