import pytest

from postil.text.structure.citations import citations_in


@pytest.mark.parametrize(
    ("text", "numbers"),
    [("the clause(s) that apply", []), ("under Section(s) 8.2 and 9.1", ["8.2", "9.1"]), ("see clause (s)", ["(s)"])],
)
def test_a_plural_in_brackets_is_no_number(text, numbers):
    assert [citation.number for citation in citations_in(text)] == numbers
