import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from postil.formats.decoding import decode, encoding_of, pieces_of
from tests.support.saved import lines, read_bytes

LEGACY = [
    ("cp1252", "name,city\nJosé,Zürich\nAnna,Malmö\n"),
    ("cp1252", "It’s “done” – for £5 or €6."),
    ("cp1252", "Le cœur a ses raisons, et il était déjà là à l'aube."),
    ("cp1252", "item;price\ncafé;3\n"),
    ("cp1252", "São João não é a região"),
    ("cp1252", "Größe;Maß\nÄußere Tür;3 m²\n"),
    ("mac-roman", "name,city\nJosé,Zürich\nRenée,Besançon\nAnna,Malmö\n"),
    ("cp850", "Die Größe der Tür für Bäcker und Müller"),
    ("cp1250", "Zażółć gęślą jaźń, proszę księdza"),
    ("cp1250", "Příliš žluťoučký kůň úpěl ďábelské ódy"),
    ("iso8859-2", "Książka leży na stole, a światło już zgasło. Proszę usiąść."),
    ("cp1254", "Işık yandı, çocuğu dışarı çıkardı."),
    ("cp1251", "имя;город\nИван;Москва\n"),
    ("koi8-r", "Печь остывает всю ночь, а утром её открывают."),
    ("cp866", "Печь остывает всю ночь, а утром её открывают."),
    ("cp1253", "Ο φούρνος κρυώνει όλη τη νύχτα και το πρωί τον ανοίγουν."),
    ("cp1255", "התנור מתקרר כל הלילה ובבוקר פותחים אותו"),
    ("cp1256", "يبرد الفرن طوال الليل ويفتح في الصباح"),
    ("cp932", "名前,住所\n山田花子,東京\n"),
    ("euc_jp", "窯は一晩かけて冷まし、朝になってから開けます。"),
    ("gb18030", "姓名,城市\n王小明,北京\n李华,上海\n"),
    ("cp950", "窯要冷卻一整夜，到了早上才可以打開。"),
    ("cp949", "이름,도시\n김민수,서울\n"),
]


@pytest.mark.parametrize(("encoding", "text"), LEGACY, ids=[f"{n}-{case[0]}" for n, case in enumerate(LEGACY)])
def test_a_short_text_in_a_legacy_encoding_is_read_right(encoding, text):
    assert decode(text.encode(encoding)).text == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"])
@pytest.mark.parametrize("text", ["Fire the kiln.\nLet it cool 🙂", "Печь остывает всю ночь.\nУтром её откроют."])
def test_unicode_is_read_with_or_without_a_mark(encoding, text):
    assert decode(text.encode(encoding)).text == text


@pytest.mark.parametrize("end", ["\r\n", "\r", "\r\r\n", "\u2028"])
def test_any_line_end_becomes_a_newline(end):
    assert decode(f"a{end}b".encode()).text == "a\nb"


def test_the_only_accent_may_lie_far_into_the_file():
    assert decode(b"plain line\n" * 50_000 + "café".encode("cp1252")).text.endswith("café")


LOOKALIKES = [
    *[
        "GIF89a",
        "%PDF-1.4",
        "PK",
        "+AGkAbABu-",
        "~{<:Ky~}",
        "\x1b$B$3$s\x1b(B",
        "\x1b[31m",
        "@@@@",
        "\n",
        " kiln ",
        "é",
    ],
    *(f"<meta charset={name}>" for name in ("utf-16", "utf-7", "cp037", "shift_jis", "shift_jis_2004", "latin1")),
    *["# coding: cp500\n", "<?xml version='1.0' encoding='utf-32'?>", "C:\\~a%", "窯"],
]
PLAIN = st.text(st.characters(codec="utf-8", exclude_characters="\0\r\x0b\f\x85\u2028\u2029\ufeff"))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(LOOKALIKES) | PLAIN, max_size=4).map("".join))
def test_utf_8_comes_back_as_given_whatever_it_looks_like(text):
    assert decode(text.encode()).text == text


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.csv", "a.html"])
@pytest.mark.parametrize(
    "text", ["Tea £3.50", "Rent 1.200 €", "5 µg", "naïve", "It’s fine", "½ cup", "§ 12", "Straße 5"]
)
def test_a_short_western_file_is_read_right_or_says_that_it_may_not_be(text, name):
    found = read_bytes(f"item\n\n{text}\n".encode("cp1252"), name)
    is_right = text in " ".join(lines(found))
    assert is_right != any("encoding is unclear" in warning for warning in found.warnings)


def test_a_statement_whose_only_sign_is_the_euro_is_read_right():
    text = "Date,Description,Amount\n" + "".join(f"0{day}/03/2024,Council tax,€{day}4.50\n" for day in range(1, 10))
    decoded = decode(text.encode("cp1252"))
    assert (decoded.text, decoded.notices) == (text, [])


def test_prose_in_another_code_page_gets_no_warning():
    text = "Печь остывает всю ночь, а утром её открывают. Потом гончар выносит посуду на рынок и продаёт её соседям."
    decoded = decode(text.encode("cp1251"))
    assert (decoded.text, decoded.notices) == (text, [])


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [("iso-8859-1", "cp1252", "“£5” or €6"), ("gb2312", "gbk", "镕基"), ("shift_jis", "cp932", "①窯")],
)
def test_a_page_is_read_in_the_superset_that_browsers_take_its_label_for(label, encoding, text):
    found = read_bytes(f"<meta charset={label}><p>{text}".encode(encoding), "a.html")
    assert (lines(found), found.warnings) == ([text], [])


def test_nuls_are_dropped():
    assert decode(b"the ki\0ln is hot").text == "the kiln is hot"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_read_in_pieces_gives_the_same_text(tmp_path, encoding):
    (tmp_path / "a").write_bytes(("Die Tür ist heiß.\r\n" * 9000).encode(encoding))
    pieces = list(pieces_of(tmp_path / "a", encoding_of((tmp_path / "a").read_bytes())))
    assert len(pieces) > 1
    assert "".join(pieces) == "Die Tür ist heiß.\n" * 9000


def test_what_cannot_be_decoded_is_reported():
    decoded = decode(b"ab\0\xffc")
    assert decoded.text == "ab\ufffdc"
    assert "could not be decoded" in decoded.notices[0].message
