"""Writing and reading the files of a model folder."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from torch import nn

from speechada.asr.card import Card, write_card
from speechada.corpora.lexicon import Lexicon, read_lexicon
from speechada.errors import InputError
from speechada.files import atomic
from speechada.methods.logit_discriminator import unwrapped, wrapped
from speechada.models.generator import Generator
from speechada.models.resnet_bigru import ResNetBiGRU
from speechada.training.weights import load_weights, save_weights

_WEIGHTS = "model.safetensors"
_LEXICON = "lexicon.txt"


def save_model(
    folder: Path, card: Card, network: nn.Module, generators: Mapping[str, nn.Module], lexicon: Lexicon | None
) -> None:
    with atomic(folder) as scratch:
        scratch.mkdir()
        kinds = {direction: str(generator.kind) for direction, generator in generators.items()}
        write_card(replace(card, generators=kinds, summed=unwrapped(network)[1]), scratch)
        save_weights(network, scratch / _WEIGHTS)
        for direction, generator in generators.items():
            save_weights(generator, scratch / f"{direction}.safetensors")
        save_lexicon(scratch, lexicon)


def save_lexicon(folder: Path, lexicon: Lexicon | None) -> None:
    if lexicon:
        lines = (f"{word} {' '.join(phones)}\n" for word, phones in lexicon.items())
        (folder / _LEXICON).write_text("".join(lines), encoding="utf-8")


def load_network(folder: Path, card: Card) -> nn.Module:
    encoder = ResNetBiGRU(card.model.recogniser, card.model.spectrogram.bins, len(card.tokens) + 1)
    network = wrapped(encoder, card.summed)
    load_weights(network, folder / _WEIGHTS)
    return network.eval()


def load_generator(folder: Path, card: Card, direction: str) -> Generator:
    if direction not in card.generators:
        raise InputError(f"{folder} has no generator. Only the cycle methods, such as acal, train one.")
    generator = Generator(card.model.generator, card.model.spectrogram.centres(), card.generators[direction])
    load_weights(generator, folder / f"{direction}.safetensors")
    return generator.eval()


def load_lexicon(folder: Path) -> Lexicon | None:
    """The lexicon that the model's phones came from, with which it can be scored on words."""
    return read_lexicon(folder / _LEXICON) if (folder / _LEXICON).is_file() else None
