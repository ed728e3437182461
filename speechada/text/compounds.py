"""Hyphens are not heard, so a model that chooses its own is not wrong for them."""

import regex

_LINK = regex.compile(r"(?<=[\p{L}\p{M}])[\p{P}--']+(?=\p{L})", regex.V1)


def linked_like(text: str, reference: str, letters: str = "") -> str:
    """`text`, with its compounds linked or parted as the reference has them. `letters` link nothing."""

    def parted(words: str) -> str:
        return _LINK.sub(lambda link: link[0] if set(link[0]) & set(letters) else " ", words)

    apart = {word for word in reference.split() if parted(word) == word}
    text = f" {parted(text)} "
    for word in sorted(set(reference.split()) - apart, key=lambda word: (-len(word), word)):
        for _ in range(reference.split().count(word)):
            text = text.replace(f" {parted(word)} ", f" {word} ", 1)
    return text.strip()
