"""From Whisper's features to tokens, with guards against loops and against text for silence."""

from collections.abc import Sequence

import torch
from torch import Tensor

from speechada.asr.decoding.attention import search
from speechada.asr.decoding.hypothesis import Hypothesis
from speechada.asr.families.whisper.features import PER_SECOND, is_steady
from speechada.asr.families.whisper.network import EncoderDecoder, Memory
from speechada.asr.families.whisper.settings import WhisperCard
from speechada.asr.families.whisper.vocabulary import Vocabulary

_FEWEST_TOKENS, _TOKENS_PER_SECOND = 10, 40
"""A script that the tokenizer hardly knows takes three tokens to a letter."""
_NO_SPEECH = 0.6


class Search:
    def __init__(self, vocabulary: Vocabulary, card: WhisperCard) -> None:
        self.vocabulary = vocabulary
        self.language = card.language
        self._bans = torch.zeros(vocabulary.size)
        self._bans[vocabulary.banned(card.unsuppressed)] = -torch.inf

    @torch.no_grad()
    def __call__(self, network: EncoderDecoder, mels: Tensor, lengths: Tensor, beam: int) -> list[Hypothesis]:
        """`mels` is `[batch, mels, time]`. A clip that holds no speech gets no tokens."""
        vocabulary, decoder = self.vocabulary, network.decoder
        memory, bans = network.memory(network(mels, lengths)), self._bans.to(mels.device)
        prompts = [vocabulary.prompt(language) for language in self._languages(network, memory)]
        states = decoder(torch.tensor(prompts, device=mels.device), memory)
        opening, first = decoder.logits(states[:, [0, -1]]).unbind(1)
        first[:, [*vocabulary.never_first, vocabulary.end]] = -torch.inf

        def advance(rows: Tensor, tokens: Tensor, items: Tensor | None) -> Tensor:
            memory.follow(rows, items)
            return (decoder.logits(decoder(tokens[:, None], memory)[:, 0]) + bans).log_softmax(-1)

        seconds = (lengths / PER_SECOND).tolist()
        limits = [min(vocabulary.room, round(_FEWEST_TOKENS + _TOKENS_PER_SECOND * each)) for each in seconds]
        width = min(beam, vocabulary.size - 1)
        found = search((first + bans).log_softmax(-1), advance, vocabulary.end, width, limits, seconds)
        doubts = (
            [0.0] * len(found)
            if vocabulary.no_speech is None
            else opening.softmax(-1)[:, vocabulary.no_speech].tolist()
        )
        # The model's own sign counts only where it is surer of that than of its text.
        return [
            Hypothesis((), 0.0)
            if doubt > max(_NO_SPEECH, each.confidence) or is_steady(clip[:, :length])
            else each
            for each, doubt, clip, length in zip(found, doubts, mels, lengths.tolist(), strict=True)
        ]

    def _languages(self, network: EncoderDecoder, memory: Memory) -> Sequence[str | None]:
        if self.language or not self.vocabulary.languages:
            return [self.language] * len(memory.bias)
        codes = list(self.vocabulary.languages)
        return [codes[best] for best in language_odds(self.vocabulary, network, memory).argmax(1).tolist()]


@torch.no_grad()
def language_odds(vocabulary: Vocabulary, network: EncoderDecoder, memory: Memory) -> Tensor:
    """The probability of each of the vocabulary's languages, `[batch, languages]`."""
    start = torch.full((len(memory.bias), 1), vocabulary.start, device=memory.bias.device)
    states = network.decoder(start, Memory(memory.audio, memory.bias, []))
    return network.decoder.logits(states[:, 0])[:, list(vocabulary.languages.values())].softmax(-1)
