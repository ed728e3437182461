"""A domain by its name or its folder."""

from difflib import get_close_matches
from pathlib import Path

from speechada.errors import InputError
from vision_ext.data.digits import read_mnist, read_svhn, read_synth, read_usps
from vision_ext.data.folders import read_office31, read_own
from vision_ext.data.images import Domain
from vision_ext.data.mnist_m import read_mnist_m

_DIGITS = {"mnist": read_mnist, "usps": read_usps, "svhn": read_svhn, "synth": read_synth}
OFFICE = ("amazon", "webcam", "dslr")
NAMES = (*_DIGITS, "mnist_m", *OFFICE)


def canonical(text: str) -> str:
    """One of `NAMES`, or the absolute path of a folder."""
    if (name := text.lower().replace("-", "_")) in NAMES:
        return name
    if (path := Path(text).expanduser()).is_dir() and text:
        return str(path.resolve())
    near = "".join(f" Did you mean {each}?" for each in get_close_matches(name, NAMES, n=1))
    raise InputError(f"{text} is neither a folder nor a domain.{near} The domains are: {', '.join(NAMES)}.")


def read_domain(name: str, data_folder: Path, mnist_m: str = "published") -> Domain:
    if name not in NAMES:
        return read_own(Path(name))
    if not data_folder.is_dir():
        raise InputError(
            f"{data_folder} is no folder. Name one that holds {name}, or an empty one for downloads."
        )
    if name in OFFICE:
        return read_office31(data_folder, name)
    return read_mnist_m(data_folder, mnist_m) if name == "mnist_m" else _DIGITS[name](data_folder)
