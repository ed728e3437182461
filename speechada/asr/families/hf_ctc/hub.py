"""Reading and writing Hugging Face folders. No code that comes with a model is ever run."""

import json
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from speechada.asr.families.pretrained.naming import is_hub_name
from speechada.audio.reading import SAMPLE_RATE
from speechada.errors import InputError

KINDS = ("wav2vec2", "hubert", "data2vec-audio")
"""They share one layout of layers."""


@dataclass(frozen=True)
class Checkpoint:
    name: str
    model: Any
    extractor: Any
    tokenizer: Any

    @property
    def rows(self) -> list[int]:
        """The head's rows in our order, which has the blank first."""
        blank = self.tokenizer.pad_token_id
        return [blank, *(row for row in range(self.model.lm_head.out_features) if row != blank)]

    @property
    def tokens(self) -> list[str]:
        names = self.tokenizer.convert_ids_to_tokens(self.rows[1:])
        return [" " if name == self.tokenizer.word_delimiter_token else name for name in names]

    @property
    def writes_phones(self) -> bool:
        return "Phoneme" in type(self.tokenizer).__name__


def read_checkpoint(name: str) -> Checkpoint:
    what = f"There is no folder {name}. As a name on the Hub, it" if is_hub_name(name) else name
    try:
        import transformers
    except ModuleNotFoundError:
        raise InputError(f"{what} needs transformers: pip install 'speechada[pretrained]'") from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        if config.model_type not in KINDS or getattr(config, "add_adapter", False):
            raise InputError(f"it is a {config.model_type} model, and the kinds are {', '.join(KINDS)}.")
        # The attention is named here, since a config could otherwise name a kernel to download.
        model, report = transformers.AutoModelForCTC.from_pretrained(
            name,
            trust_remote_code=False,
            attn_implementation="sdpa",
            dtype=torch.float32,
            output_loading_info=True,
        )
        if missing := sorted(key for key in report["missing_keys"] if "masked_spec_embed" not in key):
            raise InputError(f"it has no weights for {missing[0]}. Name a model that was trained with CTC.")
        extractor = transformers.Wav2Vec2FeatureExtractor.from_pretrained(name)
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            name, trust_remote_code=False, do_phonemize=False
        )
        if extractor.sampling_rate != SAMPLE_RATE:
            raise InputError(
                f"it hears {extractor.sampling_rate} Hz, and only {SAMPLE_RATE} Hz is supported."
            )
        if tokenizer.pad_token_id is None or len(tokenizer) < model.lm_head.out_features:
            raise InputError("its tokenizer does not name every output. Copy vocab.json with the model.")
    except Exception as error:  # The hub's client, safetensors and the unpickler each have their own.
        cause = " ".join(str(error).split())[:400]
        raise InputError(f"{what} cannot be loaded as a Hugging Face CTC model: {cause}") from None
    for key in report["missing_keys"]:
        nn.init.zeros_(model.get_parameter(key))  # Left random, it would change an export's bytes.
    return Checkpoint(name, model.eval().requires_grad_(False), extractor, tokenizer)


def export(
    name: str, weights: Mapping[str, Tensor], tokens: Sequence[str], phones: bool, folder: Path
) -> None:
    """Write the checkpoint `name` with `weights` in place of its own. The head's rows are in our order."""
    checkpoint = read_checkpoint(name)
    model, tokenizer = checkpoint.model, checkpoint.tokenizer
    head = {key: weights[key] for key in ("lm_head.weight", "lm_head.bias")}
    if list(tokens) == checkpoint.tokens:
        head = {key: rows[torch.tensor(checkpoint.rows).argsort()] for key, rows in head.items()}
    else:
        tokenizer = _new_tokenizer(tokens, phones)
        model.lm_head = nn.Linear(model.lm_head.in_features, len(tokens) + 1)
        model.config.update(
            {"vocab_size": len(tokens) + 1, "pad_token_id": 0, "bos_token_id": None, "eos_token_id": None}
        )
    model.load_state_dict(model.state_dict() | dict(weights) | head)
    for part in (model, checkpoint.extractor, tokenizer):
        part.save_pretrained(folder)
    for path in folder.glob("*.safetensors"):  # safetensors makes files that only their owner can read.
        shutil.copymode(folder / "config.json", path)


def _new_tokenizer(tokens: Sequence[str], phones: bool) -> Any:
    import transformers

    delimiter = "<space>" if "|" in tokens else "|"
    names = ["<pad>", *(delimiter if token == " " else token for token in tokens)]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "vocab.json")
        path.write_text(json.dumps({name: row for row, name in enumerate(names)}), encoding="utf-8")
        unused: dict[str, Any] = {"bos_token": None, "eos_token": None}
        if phones:
            return transformers.Wav2Vec2PhonemeCTCTokenizer(str(path), do_phonemize=False, **unused)
        return transformers.Wav2Vec2CTCTokenizer(str(path), word_delimiter_token=delimiter, **unused)
