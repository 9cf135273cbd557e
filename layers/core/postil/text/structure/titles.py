"""Tells a clause's title from the first words of its text."""

import re

from postil.text.links import without_targets

_SHOWN_CHARS = 200
_EMPHASISED = re.compile(r"(\*{1,3}|_{1,2})[^*_\n]{2,120}\1")
_DEFINED_TERM = re.compile(r"[“\"][^“”\"\n]{1,80}[”\"]")
_PHRASE = re.compile(r"(?P<title>[^\n|]{2,120}?)(?:[*_]*(?P<stop>[.:。：]| [-–—]|—)[*_]*(?=\s|$)|[ *_]*(?:\n|\||$))")
_WORD = re.compile(r"[^\W\d_][\w'’-]*")
_SMALL_WORD = re.compile(
    r"\w{1,3}|with(?:in|out)?|from|upon|into|under|after|before|against|between|during|than|other|that|this|"
    r"regarding|concerning|relating"
)
_VERB = re.compile(r"shall|will|must|may|is|are|has|have|means|agrees")
# A title in sentence case looks like a sentence, so it must be short. On a line of its own it may be longer.
_MOST_WORDS_RUN_IN = 4
_MOST_WORDS_ALONE = 10


def title_end(words: str) -> int | None:
    """`words` are what follows a clause's number. Returns the length of their title, if they have one."""
    if marked := _EMPHASISED.match(words) or _DEFINED_TERM.match(words):
        return marked.end()
    phrase = _PHRASE.match(words)
    if phrase is None or not words[0].isalpha() or words[0].islower() or phrase["title"].endswith((",", ";")):
        return None
    own = _WORD.findall(phrase["title"])
    if own[-1:] in (["and"], ["or"]) or any(map(_VERB.fullmatch, own)):
        return None
    if all(not word[0].islower() or _SMALL_WORD.fullmatch(word) for word in own):
        return phrase.end("title")
    is_last = not words[phrase.end() :].strip(" |")
    if phrase["stop"]:
        is_short = len(own) <= _MOST_WORDS_RUN_IN
    else:
        is_short = len(own) <= (_MOST_WORDS_ALONE if is_last else _MOST_WORDS_RUN_IN)
    return phrase.end("title") if is_short else None


def shorten_title(title: str) -> str:
    title = without_targets(title)
    return title if len(title) <= _SHOWN_CHARS else title[: _SHOWN_CHARS - 1] + "…"
