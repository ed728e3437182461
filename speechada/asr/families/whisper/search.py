"""From Whisper's features to tokens, with guards against loops and against text for silence."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from speechada.asr.decoding.attention import search
from speechada.asr.decoding.hypothesis import Bias, Hypothesis, Place, Request
from speechada.asr.decoding.placing import by_attention, evenly
from speechada.asr.families.whisper.features import PER_SECOND, is_steady
from speechada.asr.families.whisper.network import STRIDE, EncoderDecoder, Memory
from speechada.asr.families.whisper.settings import WhisperCard
from speechada.asr.families.whisper.vocabulary import Vocabulary
from speechada.training.batch import Label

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
    def __call__(
        self, network: EncoderDecoder, mels: Tensor, lengths: Tensor, beam: int, request: Request = Request()
    ) -> list[Hypothesis]:
        """`mels` is `[batch, mels, time]`. A clip that holds no speech gets no tokens."""
        memory = network.listen(mels, lengths)
        prompts = [self.vocabulary.prompt(language) for language in self._languages(network, memory)]
        if request.given is None:
            found = self._search(network, replace(memory), prompts, mels, lengths, beam, request.bias)
        else:
            found = [Hypothesis(request.given, 0.0)]
        for item, each in enumerate(found if request.timed else ()):
            audio = [(keys[item : item + 1], values[item : item + 1]) for keys, values in memory.audio]
            alone = Memory(audio, memory.bias[item : item + 1], [], [])
            positions = (int(lengths[item]) + 1) // STRIDE
            found[item] = each._replace(
                places=self._places(network, alone, prompts[item], each.tokens, positions)
            )
        return found

    def _places(
        self, network: EncoderDecoder, memory: Memory, prompt: Label, label: Label, positions: int
    ) -> tuple[Place, ...]:
        """The decoder reads `label`, and looks at each token's speech as it is about to write that token."""
        if not label:
            return ()
        if len(label) > self.vocabulary.room:
            return evenly([0.0] * len(label))
        decoder, tokens = network.decoder, torch.tensor([*prompt, *label], device=memory.bias.device)
        odds = decoder.logits(decoder(tokens[None], memory)[0, len(prompt) - 1 : -1]).softmax(-1)
        heads = torch.cat([decoder.attention(memory, *head) for head in self.vocabulary.aligning_heads])
        return by_attention(
            heads[:, len(prompt) - 2 :, :positions].softmax(-1),
            odds.take_along_dim(tokens[len(prompt) :, None], dim=1)[:, 0].tolist(),
        )

    def _search(
        self,
        network: EncoderDecoder,
        memory: Memory,
        prompts: list[Label],
        mels: Tensor,
        lengths: Tensor,
        beam: int,
        bias: Bias | None,
    ) -> list[Hypothesis]:
        vocabulary, decoder, bans = self.vocabulary, network.decoder, self._bans.to(mels.device)
        states = decoder(torch.tensor(prompts, device=mels.device), memory)
        opening, first = decoder.logits(states[:, [0, -1]]).unbind(1)
        first[:, [*vocabulary.never_first, vocabulary.end]] = -torch.inf

        def advance(rows: Tensor, tokens: Tensor, items: Tensor | None) -> Tensor:
            memory.follow(rows, items)
            return (decoder.logits(decoder(tokens[:, None], memory)[:, 0]) + bans).log_softmax(-1)

        seconds = (lengths / PER_SECOND).tolist()
        limits = [min(vocabulary.room, round(_FEWEST_TOKENS + _TOKENS_PER_SECOND * each)) for each in seconds]
        width = min(beam, vocabulary.size - 1)
        found = search((first + bans).log_softmax(-1), advance, vocabulary.end, width, limits, seconds, bias)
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
