"""Which names and folders mean a pretrained model. Nothing here needs transformers or a network."""

import os
import re
from pathlib import Path

ADAPTERS = "adapters.safetensors"


def is_hub_name(text: str | os.PathLike[str]) -> bool:
    """`owner/model`, unless `owner` is a folder here: then it is a path, perhaps a mistyped one."""
    name = Path(text).as_posix()
    return bool(re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name)) and not Path(text).parent.exists()


def is_pretrained(text: str | os.PathLike[str]) -> bool:
    return is_hub_name(text) or any(
        Path(text, name).expanduser().is_file() for name in ("config.json", ADAPTERS)
    )
