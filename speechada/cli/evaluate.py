"""`speechada evaluate`."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from speechada.cli.options import add_corpus_options, add_decoding_options, add_model_options
from speechada.scoring.phones import PHONE_MAPS


def configure(parser: ArgumentParser) -> None:
    add_model_options(parser)
    parser.add_argument("corpus", type=Path, metavar="CORPUS", help="a manifest, or a Kaldi or audio folder")
    add_decoding_options(parser)
    add_corpus_options(parser)
    parser.add_argument("--lexicon", type=Path, help="turns the corpus's words into phones")
    parser.add_argument(
        "--metric", type=str.upper, choices=["PER", "CER", "WER"], help="default: the model's"
    )
    parser.add_argument("--map", choices=list(PHONE_MAPS), help="fold phones first (default: the model's)")
    parser.add_argument("--details", type=Path, metavar="FOLDER", help="write trn files and alignments here")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: Namespace) -> None:
    from speechada.asr.evaluation import evaluate_model
    from speechada.scoring.describe import describe
    from speechada.scoring.details import write_details

    score, units = evaluate_model(
        arguments.model,
        arguments.corpus,
        where=arguments.where,
        data_root=arguments.data_root,
        lexicon=arguments.lexicon,
        metric=arguments.metric,
        phone_map=arguments.map,
        beam=arguments.beam,
        language=arguments.language,
        device=arguments.device,
        skip_bad=arguments.skip_bad,
    )
    if arguments.details:
        write_details(score, arguments.details)
    if arguments.json:
        print(json.dumps({**score.summary(units.metric), "convention": units.convention}))
    else:
        print(describe(score, units.metric, units.convention))
