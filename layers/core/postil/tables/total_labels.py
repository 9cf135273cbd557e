"""The words by which a row calls itself a total, as RE2 expressions that are matched in any case."""

_WORD = (
    r"(grand |sub[- ]?|sous[- ])?total(s|e|es|en|t|i)?|t o t a l|totaux|(sub|eind)?totaal|"
    r"(zwischen|gesamt|end|netto|brutto|rechnungs)?summe|(ins)?gesamt|(gesamt|end|netto|brutto|rechnungs)betrag|"
    r"i alt|razem|ogółem|celkem|spolu|ukupno|skupaj|összesen|kokku|kopā|iš viso|yhteensä|(genel |ara )?toplam|"
    r"σύνολο|итого|всего|разом|усього|общо|(ال)?مجموع|(ال)?[اإ]جمالي|סה[\"״]כ|कुल( योग)?|รวม(ทั้งสิ้น|ทั้งหมด)?|"
    r"jumlah|tổng( cộng| số)?|[合小总總総共][ 　]*[計计]|[합소총] ?계"
)
_CARRIED = (
    r"((balance|amount|total|sub-?total|sum) )?((carried|brought) (forward|fwd|over|down)|[bc]/f(wd)?)( (to|from) .*)?|"
    r"übertrag|à reporter|suma y sigue|a riportare|riporto"
)
# These begin other names too, which a hyphen may join them to: "All-purpose flour".
_WEAK_WORD = r"all|alle|overall|sum|summa|suma|soma|ensemble|gesamt[a-zäöüß]+"
# Arrow compiles an expression anew for each column, and Unicode's own classes would take it several milliseconds.
_SIGNS = r"\x00-,./:-@\[-`{-\xbf\x{2000}-\x{2bff}\x{3000}-\x{303f}\x{ff01}-\x{ff0f}\x{ff1a}-\x{ff20}"
_NO_LETTER = f"[{_SIGNS}-]"

BARE = rf"^{_NO_LETTER}*(page )?({_WORD}|{_CARRIED}|計)( due| amount| général| general)?( \(.*\))?{_NO_LETTER}*$"
"""A cell that says nothing else makes a total."""

WORDED = (
    rf"^{_NO_LETTER}*(({_WORD}|{_CARRIED}|計)({_NO_LETTER}|$)|({_WEAK_WORD})([{_SIGNS}]|$))"
    rf"|{_NO_LETTER}({_WORD})( \(rounded\))?{_NO_LETTER}*$"
)
"""Such as "Total assets" and "Total Wine", which need arithmetic as well."""

_MEAN = r"average|avg|mean|durchschnitt|mittelwert|moyenne|promedio|m[eé]dia|gemiddelde?|среднее|平均"
MEAN = rf"^{_NO_LETTER}*({_MEAN}){_NO_LETTER}*$"
STATISTIC = rf"^{_NO_LETTER}*({_MEAN}|median|min(imum)?|max(imum)?|count){_NO_LETTER}*$"
