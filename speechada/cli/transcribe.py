"""`speechada transcribe`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from speechada.cli.options import add_corpus_options, add_decoding_options, add_model_options


def configure(parser: ArgumentParser) -> None:
    add_model_options(parser)
    parser.add_argument("audio", type=Path, nargs="+", metavar="AUDIO", help="files, folders or manifests")
    add_decoding_options(parser)
    add_corpus_options(parser)
    parser.epilog = "Each line of output is an utterance's ID, a tab and its transcript."


def run(arguments: Namespace) -> None:
    from speechada.asr.audio_arguments import gather_audio
    from speechada.asr.recogniser import Recogniser

    recogniser = Recogniser.load(
        arguments.model, device=arguments.device, beam=arguments.beam, language=arguments.language
    )
    utterances = gather_audio(
        arguments.audio, arguments.where, arguments.data_root, arguments.skip_bad, needs_text=False
    )
    for utterance, symbols in zip(utterances, recogniser.symbols(utterances), strict=True):
        print(f"{utterance.id}\t{recogniser.card.units.text(symbols)}", flush=True)
