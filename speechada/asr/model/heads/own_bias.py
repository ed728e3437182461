"""What a card leans every search to, whatever its head: common words, a user's text, and their terms."""

from speechada.asr.model.card import Card
from speechada.asr.model.decoding.bias import Weights, WordBias
from speechada.text.lm.letter_ngrams import LetterNgrams
from speechada.text.lm.ngrams import Ngrams
from speechada.text.lm.word_frequencies import WordFrequencies
from speechada.text.words import split_words

LETTERS = 50
SUBWORDS_SHARE = 0.5
"""Of `decoding.text_weight`. A pretrained model's subwords can spell already."""
TERMS_SHARE = 0.5
"""Of a hotword's weight, since these are asked for in all speech."""


def own_biases(card: Card, weights: Weights) -> list[WordBias]:
    """`weights` are the head's. The n-grams of an alphabet are not here, since CTC applies those itself."""

    def words_of(text: str) -> list[str]:
        return split_words(card.units.rule(text))

    biases, decoding = [], card.decoding
    if decoding.word_weight and card.known_language:
        frequencies = WordFrequencies(card.known_language, card.own_words)
        biases.append(WordBias(words_of, frequencies, [], Weights(decoding.word_weight, 0, 0)))
    if card.has_letter_ngrams:
        letters = LetterNgrams(Ngrams(card.text_labels(), LETTERS, stored=card.ngram_counts()))
        biases.append(WordBias(words_of, letters, [], Weights(SUBWORDS_SHARE * decoding.text_weight, 0, 0)))
    if phrases := [tuple(words) for term in card.terms if (words := words_of(term))]:
        biases.append(WordBias(words_of, None, phrases, Weights(0, 0, TERMS_SHARE * weights.per_hot_letter)))
    return biases
