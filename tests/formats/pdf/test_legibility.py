import pytest

from postil.formats.pdf import legibility
from postil.formats.pdf.text import Layer

HEBREW = "השוכר ישלם את דמי השכירות בראשון לכל חודש והמשכיר יתקן כל תקלה בדירה בתוך שבעה ימים מיום שקיבל הודעה בכתב"
ARABIC = (
    "يدفع المستأجر قيمة الإيجار في أول كل شهر ويلتزم المالك بإصلاح أي عطل يصيب المنزل خلال سبعة أيام من تاريخ "
    "استلام الإشعار المكتوب ولا يجوز تأجير العقار للغير دون موافقة خطية مسبقة من صاحبه"
)


@pytest.mark.parametrize("text", [HEBREW, ARABIC], ids=["Hebrew", "Arabic"])
@pytest.mark.parametrize("shift", [0, 4])
def test_a_right_to_left_text_is_doubted_only_if_its_font_names_the_wrong_letters(text, shift):
    words = ["".join(chr(ord(letter) - shift) for letter in word) for word in text.split()]
    layer = Layer(by_font={1: words})
    assert legibility.is_doubtful(layer, is_scanned=False) == bool(shift)
