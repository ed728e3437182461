"""From Whisper's features to tokens.

A model hears the whole 30 s window, as it does in transformers, unless it was trained with the short one.
Such a model may also have learned to stop after one sentence. So its attention is checked for speech that no
token accounts for, and a clip that has some is decoded again: in halves, or with the whole window.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from speechada.asr.model.decoding.attention import Limit, Ranking, search
from speechada.asr.model.decoding.hypothesis import Hypothesis, Request, TokenSpan
from speechada.asr.model.decoding.token_spans import by_attention, evenly
from speechada.asr.model.encoders.log_mel import PER_SECOND, LogMel, is_steady
from speechada.asr.model.encoders.whisper_layers import STRIDE
from speechada.asr.model.heads.attention.coverage import halves, loud_frames, missed_speech
from speechada.asr.model.heads.attention.decoder import EncoderDecoder, KeyValueCache
from speechada.asr.model.heads.attention.hallucination import without_unsaid_repeat
from speechada.asr.model.heads.attention.vocabulary import WhisperVocabulary
from speechada.asr.model.settings import WhisperCard
from speechada.training.batch import Label
from speechada.training.padding import join_padded

_FEWEST_TOKENS, _TOKENS_PER_SECOND = 10, 40
"""A script that the tokenizer hardly knows takes three tokens to a letter."""
_BYTES_PER_SECOND = {True: 25, False: 50}
"""Of text that is ASCII, and of any other. The fastest talkers stay below these."""
_NO_SPEECH = 0.6
_LONG_SECONDS = 6
"""A longer clip may hold several sentences."""
_CLEARLY_LESS = 0.7
"""A second try is taken if it misses less than this share of what the first one did."""


class _Decoded(NamedTuple):
    hypothesis: Hypothesis
    missed: float = 0.0
    """The seconds of speech that no token accounts for. Infinite after a loop."""


class Search:
    def __init__(self, vocabulary: WhisperVocabulary, card: WhisperCard, log_mel: LogMel) -> None:
        self.vocabulary, self.log_mel = vocabulary, log_mel
        self.language = card.language
        self.short_window = card.short_window
        # What we train, we train to transcribe, and to write transcripts of any length.
        self.task = "transcribe" if card.short_window else vocabulary.generation.task
        own_limit = None if card.short_window else vocabulary.generation.most_tokens
        self.most_tokens = min(vocabulary.room, own_limit or vocabulary.room)
        self.bans = torch.zeros(vocabulary.size)
        self.bans[vocabulary.banned(card.unsuppressed)] = -torch.inf

    @torch.no_grad()
    def __call__(
        self, network: EncoderDecoder, mels: Tensor, lengths: Tensor, beam: int, request: Request = Request()
    ) -> list[Hypothesis]:
        """`mels` is `[batch, mels, time]`. A clip that holds no speech gets no tokens."""
        clips = [clip[:, :length] for clip, length in zip(mels, lengths.tolist(), strict=True)]
        job = _Job(self, network, beam, request)
        found = job.with_retries(clips) if self.short_window else job.in_whole_window(clips)
        return [each.hypothesis for each in found]


@dataclass(frozen=True)
class _Job:
    """One call of a search. A clip is `[mels, time]`."""

    settings: Search
    network: EncoderDecoder
    beam: int
    request: Request

    @property
    def vocabulary(self) -> WhisperVocabulary:
        return self.settings.vocabulary

    def in_whole_window(self, clips: Sequence[Tensor]) -> list[_Decoded]:
        size = self.network.whole_windows_at_once()
        parts = (clips[start : start + size] for start in range(0, len(clips), size))
        return [each for part in parts for each in self._decode(part, short_window=False)]

    def with_retries(self, clips: Sequence[Tensor]) -> list[_Decoded]:
        found = self._decode(clips, short_window=True)
        retries, uncut = {}, []
        for item, (clip, first) in enumerate(zip(clips, found, strict=True)):
            if not first.missed:
                continue
            if clip.shape[1] > _LONG_SECONDS * PER_SECOND and (parts := halves(loud_frames(clip))):
                retries[item] = _joined(self.with_retries([clip[:, part] for part in parts]), parts)
            elif first.hypothesis.tokens:
                uncut.append(item)
        retries.update(zip(uncut, self.in_whole_window([clips[item] for item in uncut]), strict=True))
        for item, retry in retries.items():
            if retry.missed < _CLEARLY_LESS * found[item].missed:
                found[item] = retry
        return found

    def _decode(self, clips: Sequence[Tensor], short_window: bool) -> list[_Decoded]:
        lengths = torch.tensor([clip.shape[1] for clip in clips])
        cache = self.network.encode(join_padded([clip[None] for clip in clips]), lengths, short_window)
        prompts = [self.vocabulary.prompt(code, task=self.settings.task) for code in self._languages(cache)]
        missed, positions = [0.0] * len(clips), ((lengths + 1) // STRIDE).tolist()

        def spans_of(item: int, label: Label) -> tuple[TokenSpan, ...]:
            audio = [(keys[item : item + 1], values[item : item + 1]) for keys, values in cache.audio]
            alone = KeyValueCache(audio, cache.bias[item : item + 1], [], [])
            return self._spans(alone, prompts[item], label, positions[item])

        def frames_of(item: int, label: Label) -> list[int]:
            return [round((each.end - each.start) * positions[item]) for each in spans_of(item, label)]

        if self.request.given is None:
            found = self._search(replace(cache), prompts, clips)
            if self.settings.short_window:
                found = [
                    without_unsaid_repeat(each, partial(frames_of, item)) for item, each in enumerate(found)
                ]
                missed = self._missed(replace(cache, queries=[]), prompts, clips, found)
        else:
            found = [Hypothesis(self.request.given, 0.0)]
        if self.request.timed:
            found = [each._replace(spans=spans_of(item, each.tokens)) for item, each in enumerate(found)]
        return list(map(_Decoded, found, missed))

    def _search(
        self, cache: KeyValueCache, prompts: list[Label], clips: Sequence[Tensor]
    ) -> list[Hypothesis]:
        vocabulary, decoder, device = self.vocabulary, self.network.decoder, cache.bias.device
        generation, bans = vocabulary.generation, self.settings.bans.to(device)
        processors = generation.processors(len(prompts[0]), vocabulary.end, device)
        written = torch.tensor(prompts, device=device)

        def log_probs(logits: Tensor) -> Tensor:
            # transformers penalises the logits in a greedy search, and otherwise the log probabilities.
            scores = logits if self.beam == 1 else logits.log_softmax(-1)
            for processor in processors:
                scores = processor(written, scores)
            return (scores.log_softmax(-1) if self.beam == 1 else scores) + bans

        def advance(rows: Tensor, tokens: Tensor, items: Tensor | None) -> Tensor:
            nonlocal written
            written = torch.cat([written[rows], tokens[:, None]], 1)
            cache.follow(rows, items)
            return log_probs(decoder.logits(decoder(tokens[:, None], cache)[:, 0]))

        opening, last = decoder.logits(decoder(written, cache)[:, [0, -1]]).unbind(1)
        first = log_probs(last)
        first[:, [*vocabulary.never_first, vocabulary.end]] = -torch.inf
        limits = [self._limit(clip.shape[1] / PER_SECOND) for clip in clips]
        width = min(self.beam, vocabulary.size - 1)
        ranking = Ranking(
            width, generation.length_penalty, generation.early_stopping, self.settings.short_window
        )
        found = search(first, advance, vocabulary.end, ranking, limits, self.request.bias)
        no_speech_probs = (
            [0.0] * len(found)
            if vocabulary.no_speech is None
            else opening.softmax(-1)[:, vocabulary.no_speech].tolist()
        )
        # The model's own sign counts only where it is surer of that than of its text.
        return [
            Hypothesis((), 0.0) if no_speech > max(_NO_SPEECH, each.confidence) or is_steady(clip) else each
            for each, no_speech, clip in zip(found, no_speech_probs, clips, strict=True)
        ]

    def _limit(self, seconds: float) -> Limit:
        tokens = min(self.settings.most_tokens, round(_FEWEST_TOKENS + _TOKENS_PER_SECOND * seconds))
        return Limit(tokens, partial(self._can_be_said, seconds))

    def _can_be_said(self, seconds: float, label: Label) -> bool:
        text = self.vocabulary.decode(label)
        return len(text.encode()) <= _BYTES_PER_SECOND[text.isascii()] * seconds

    def _missed(
        self, cache: KeyValueCache, prompts: list[Label], clips: Sequence[Tensor], found: list[Hypothesis]
    ) -> list[float]:
        decoder, longest = self.network.decoder, max(len(each.tokens) for each in found)
        rows = [
            (*prompt, *each.tokens, *[self.vocabulary.end] * (longest - len(each.tokens)))
            for prompt, each in zip(prompts, found, strict=True)
        ]
        states, first = decoder(torch.tensor(rows, device=cache.bias.device), cache), len(prompts[0]) - 1
        last = states[range(len(found)), [first + len(each.tokens) for each in found]]
        end_probs = decoder.logits(last).softmax(-1)[:, self.vocabulary.end].tolist()
        heads = torch.stack([decoder.attention(cache, *head) for head in self.vocabulary.aligning_heads], 1)
        missed = []
        for clip, each, scores, end_prob in zip(clips, found, heads, end_probs, strict=True):
            if each.tokens and not each.confidence:
                missed.append(math.inf)
            elif is_steady(clip):
                missed.append(0.0)
            else:
                speech = scores[:, first : first + len(each.tokens), : (clip.shape[1] + 1) // STRIDE]
                missed.append(
                    missed_speech(clip, self.settings.log_mel, speech.softmax(-1).mean(0), end_prob)
                )
        return missed

    def _spans(
        self, cache: KeyValueCache, prompt: Label, label: Label, positions: int
    ) -> tuple[TokenSpan, ...]:
        """The decoder reads `label`, and looks at each token's speech as it is about to write that token."""
        if not label:
            return ()
        if len(label) > self.vocabulary.room:
            return evenly([0.0] * len(label))
        decoder, tokens = self.network.decoder, torch.tensor([*prompt, *label], device=cache.bias.device)
        probs = decoder.logits(decoder(tokens[None], cache)[0, len(prompt) - 1 : -1]).softmax(-1)
        heads = torch.cat([decoder.attention(cache, *head) for head in self.vocabulary.aligning_heads])
        return by_attention(
            heads[:, len(prompt) - 2 :, :positions].softmax(-1),
            probs.take_along_dim(tokens[len(prompt) :, None], dim=1)[:, 0].tolist(),
        )

    def _languages(self, cache: KeyValueCache) -> Sequence[str | None]:
        if self.settings.language or not self.vocabulary.languages:
            return [self.settings.language] * len(cache.bias)
        codes = list(self.vocabulary.languages)
        return [
            codes[best] for best in language_probs(self.vocabulary, self.network, cache).argmax(1).tolist()
        ]


def _joined(decoded: Sequence[_Decoded], parts: Sequence[slice]) -> _Decoded:
    """What was written for these frames of a clip, as the whole clip's. The last part ends the clip."""
    tokens: Label = ()
    spans: list[TokenSpan] = []
    confidence, frames = 0.0, parts[-1].stop
    for (each, _), part in zip(decoded, parts, strict=True):
        tokens += each.tokens
        confidence += each.confidence * len(each.tokens)
        offset, share = part.start / frames, (part.stop - part.start) / frames
        spans += [TokenSpan(offset + share * start, offset + share * end, p) for start, end, p in each.spans]
    hypothesis = Hypothesis(tokens, confidence / max(1, len(tokens)), tuple(spans))
    # A loop in one part spoils only that part.
    missed = (
        min(each.missed, (part.stop - part.start) / PER_SECOND)
        for each, part in zip(decoded, parts, strict=True)
    )
    return _Decoded(hypothesis, sum(missed))


@torch.no_grad()
def language_probs(vocabulary: WhisperVocabulary, network: EncoderDecoder, cache: KeyValueCache) -> Tensor:
    """The probability of each of the vocabulary's languages, `[batch, languages]`."""
    start = torch.full((len(cache.bias), 1), vocabulary.start, device=cache.bias.device)
    states = network.decoder(start, KeyValueCache(cache.audio, cache.bias, []))
    return network.decoder.logits(states[:, 0])[:, list(vocabulary.languages.values())].softmax(-1)
