"""`speechada transcribe`."""

from argparse import ArgumentParser, Namespace
from itertools import groupby
from pathlib import Path

from speechada.audio.reading import audio_info
from speechada.cli.options import add_corpus_options, add_decoding_options, add_model_options
from speechada.cli.timed_output import Output, add_output_options
from speechada.timed.drafts import digest
from speechada.timed.transcript import Transcript


def configure(parser: ArgumentParser) -> None:
    add_model_options(parser)
    parser.add_argument("audio", type=Path, nargs="+", metavar="AUDIO", help="files, folders or manifests")
    add_output_options(parser, "text")
    add_decoding_options(parser)
    add_corpus_options(parser)
    parser.epilog = (
        "With no --format or --out, each line of output is an utterance's ID, a tab and its transcript."
    )


def run(arguments: Namespace) -> None:
    from speechada.asr.audio_arguments import gather_audio
    from speechada.asr.recogniser import Recogniser

    recogniser = Recogniser.load(
        arguments.model,
        device=arguments.device,
        beam=arguments.beam,
        language=arguments.language,
        lm=arguments.lm,
        hotwords=arguments.hotwords,
    )
    utterances = gather_audio(
        arguments.audio,
        arguments.where,
        arguments.data_root,
        arguments.skip_bad,
        needs_text=False,
        tiers=arguments.tier,
    )
    if arguments.format == "text" and not arguments.out:
        for utterance, symbols in zip(utterances, recogniser.symbols(utterances), strict=True):
            print(f"{utterance.id}\t{recogniser.card.units.text(symbols)}", flush=True)
        return
    order = {audio: number for number, audio in enumerate(dict.fromkeys(each.audio for each in utterances))}
    output = Output(arguments.format, arguments.out, order)
    utterances.sort(key=lambda each: (order[each.audio], each.start))
    pairs = zip(utterances, recogniser.transcripts(utterances), strict=True)
    for audio, group in groupby(pairs, key=lambda pair: pair[0].audio):
        parts = [transcript for _, transcript in group]
        segments = sorted((each for part in parts for each in part.segments), key=lambda each: each.start)
        text = " ".join(part.text for part in parts if part.text)
        output.write(
            audio, Transcript(str(audio), text, tuple(segments), digest(text)), audio_info(audio).duration
        )
