"""Real Whisper weights on real speech. These take about a quarter of an hour on one core."""

import jiwer
import pytest
import soundfile
import transformers
from scipy.signal import resample_poly

import speechada


def sentences(corpus):
    """The samples and the text of the 64 sentences that are not the same for every speaker."""
    return [
        (soundfile.read(path, dtype="float32")[0], path.with_suffix(".txt").read_text().split(None, 2)[2])
        for path in sorted(corpus.glob("*/s[ix]*.wav"))
    ]


def plain(texts):
    return ["".join(c for c in text.lower().replace("-", " ") if c.isalnum() or c in " '") for text in texts]


@pytest.mark.parametrize("line", ["clean", "8kHz"])
@pytest.mark.parametrize("size", ["tiny", "base"])
def test_untouched_whisper_writes_what_transformers_does(size, line, real_corpus, real_weights):
    clips, texts = zip(*sentences(real_corpus("timit-sample")), strict=True)
    if line == "8kHz":
        clips = [resample_poly(resample_poly(clip, 1, 2), 2, 1) for clip in clips]
    folder = real_weights(f"openai/whisper-{size}")
    recogniser = speechada.Recogniser.load(folder, language="en", beam=4, device="cpu")
    ours = plain(recogniser.transcribe(list(clips), sample_rate=16000))

    processor = transformers.WhisperProcessor.from_pretrained(folder)
    model = transformers.WhisperForConditionalGeneration.from_pretrained(folder)
    inputs = (processor(clip, sampling_rate=16000, return_tensors="pt").input_features for clip in clips)
    tokens = [model.generate(mels, language="en", num_beams=4)[0] for mels in inputs]
    theirs = plain(processor.batch_decode(tokens, skip_special_tokens=True))

    our_wer, their_wer = (100 * jiwer.wer(plain(texts), each) for each in (ours, theirs))
    pairs = [(one.split(), other.split()) for one, other in zip(ours, theirs, strict=True)]
    differing = [(one, other) for one, other in pairs if one != other]
    print(f"whisper-{size}, {line}: {our_wer:.2f} against {their_wer:.2f}, and these differ: {differing}")
    assert len(pairs) == 64 and abs(our_wer - their_wer) <= 0.5
    assert not [one for one, other in differing if one == other[: len(one)] or len(one) < len(other) - 2]
