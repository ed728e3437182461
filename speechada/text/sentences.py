"""Where a text may be cut: between its sentences, and between syllables in a script without spaces."""

from itertools import accumulate

import regex

_ORDINALS_WITH_A_STOP = {"bs", "cs", "da", "de", "et", "fi", "fo", "hr", "hu", "is", "lb", "lv", "nb", "nn"}
_ORDINALS_WITH_A_STOP |= {"no", "pl", "sk", "sl", "sr", "tr"}
_ORDINAL = regex.compile(r"(?<![\d.,:])\d{1,2}\.\s*$")
# What sentencex takes for an end: an initial, and a stop in Thai or Lao, where it marks an abbreviation.
_ABBREVIATION = regex.compile(r"(?:(?<![\w'’°])(?!I\.)\p{Lu}|[\p{Thai}\p{Lao}])\.\s*$")

_THAI = r"[\p{Thai}\p{Lao}]"
_LEADING_VOWEL = r"\p{Logical_Order_Exception}"
_INSIDE_A_SYLLABLE = regex.compile(
    "|".join(
        [
            # Without a dictionary, only a leading or a closing vowel shows the edge of a Thai syllable.
            rf"(?<={_LEADING_VOWEL})",
            rf"(?<={_THAI})(?={_THAI})(?!{_LEADING_VOWEL})(?!(?<=[ะำๆฯະຳໆ])[ก-ฮກ-ຮ](?![์໌]))",
            # A Khmer or Burmese consonant may close the syllable before it.
            r"(?<=\p{Khmer})(?<!\p{P})(?=\p{Khmer})(?![ក-អ][\u17b6-\u17c8\u17d2])",
            r"(?=\p{Myanmar}\u1037?[\u1039\u103a])",
            r"(?<=\p{Tibetan})(?<!\p{P})(?=\p{Tibetan})",
            r"(?<=\p{ccc=Virama})(?<!\u103a)",
            r"(?=[\p{M}\p{GCB=SpacingMark}\p{GCB=Extend}\p{Line_Break=CJ}\p{Line_Break=NS}\u200d])",
            r"(?<=\u200d)",
        ]
    )
)


def sentence_starts(text: str, language: str | None) -> set[int]:
    """The places where a second or later sentence starts. An unknown language has English's abbreviations."""
    import sentencex

    sentences = list(sentencex.segment(language or "en", text.replace("\n", " ")))
    starts = set()
    for sentence, end in zip(sentences[:-1], accumulate(map(len, sentences)), strict=False):
        is_ordinal = language in _ORDINALS_WITH_A_STOP and _ORDINAL.search(sentence)
        if not is_ordinal and not _ABBREVIATION.search(sentence):
            while text[end : end + 1].isspace():
                end += 1
            starts.add(end)
    return starts


def can_break(text: str, place: int) -> bool:
    """Whether a line may start at `place`, which is the start of a word or of an unspaced letter."""
    return text[place - 1].isspace() or not _INSIDE_A_SYLLABLE.match(text, place)
