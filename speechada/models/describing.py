"""What a generator has learned, as sentences about the target's speech beside the source's."""

import torch
from torch import Tensor, nn

from speechada.models.drawn_generator import DrawnGenerator
from speechada.models.generator import Generator

# A smaller warp than this is within what is found between two halves of one corpus.
_LEAST_WARP = 0.04
_LEAST_ECHO_DB, _LEAST_NOISE_DB = -9, -24
"""Above where a fit starts, so that one that was cut short claims nothing."""
_DROWNED_DB = -3
_TOP_HZ, _BOTTOM_HZ = 7000, 150


@torch.no_grad()
def described(generator: nn.Module) -> list[str]:
    """Of a generator from the source to the target. A U-Net's weights say nothing that a user could read."""
    if not isinstance(generator, Generator) or not generator.warps:
        return []
    found = _voice(generator.factors().mean().item())
    if isinstance(generator, DrawnGenerator):
        seconds, echo_db, noise_db, band, filtered = (each[0].cpu() for each in generator.typical())
        found += _line(generator.centres.cpu(), (band > 0.5) & ~filtered, noise_db)
        if echo_db > _LEAST_ECHO_DB:
            found.append(f"There is an echo of {seconds.item():.1f} s, {_beside(echo_db)} the direct sound.")
    return found or ["No difference of voice or channel stands out."]


def _voice(warp: float) -> list[str]:
    if abs(warp - 1) < _LEAST_WARP:
        return []
    length, formants = ("shorter", "higher") if warp > 1 else ("longer", "lower")
    return [
        f"The vocal tract is {abs(1 - 1 / warp):.0%} {length}: formants lie {abs(warp - 1):.0%} {formants}."
    ]


def _line(centres: Tensor, live: Tensor, noise_db: Tensor) -> list[str]:
    heard = live & (noise_db < _DROWNED_DB)
    if not heard.any():
        return ["No speech stands out from the noise."]
    bottom, top = centres[heard][[0, -1]].tolist()
    found = [f"There is no speech above {top / 1000:.1f} kHz."] if top < _TOP_HZ else []
    if bottom > _BOTTOM_HZ:
        found.append(f"There is no speech below {round(bottom, -1):.0f} Hz.")
    if (level := noise_db[heard].median()) > _LEAST_NOISE_DB:
        found.append(f"There is noise, {_beside(level)} the speech.")
    return found


def _beside(level: Tensor) -> str:
    decibels = round(level.item())
    return f"{abs(decibels)} dB {'above' if decibels > 0 else 'below'}" if decibels else "as loud as"
