"""The pictures of an image run's report."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from matplotlib.figure import Figure
from torch import Tensor

_COLOURS = "#0072b2", "#d55e00", "#009e73"
_MARKS = {"source": "o", "target": "^"}


def draw_grid(path: Path, rows: Mapping[str, Tensor]) -> None:
    """A row for each `[images, channels, size, size]` of 0 to 1, under its name."""
    figure = Figure(figsize=(6.8, 0.62 * len(rows)), layout="constrained")
    for axes, (name, images) in zip(figure.subplots(len(rows)), rows.items(), strict=True):
        framed = torch.nn.functional.pad(images.expand(-1, 3, -1, -1), (1, 1), value=1)
        axes.imshow(
            torch.cat(list(framed), dim=-1).permute(1, 2, 0).clamp(0, 1).numpy(), interpolation="nearest"
        )
        axes.set_ylabel(name, rotation=0, ha="right", va="center")
        axes.set(xticks=[], yticks=[], frame_on=False)
    figure.savefig(path, dpi=130)


def draw_logits(path: Path, points: Mapping[str, tuple[Tensor, Tensor]], classes: Sequence[str]) -> None:
    """Figure 3 of the Improved ADDA paper. `points` has each domain's logits `[images, 3]` and classes."""
    figure = Figure(figsize=(5.6, 4.6))
    axes = figure.add_subplot(projection="3d")
    # A dollar sign would start mathematics.
    names = [name[:20].replace("$", r"\$") for name in classes]
    for domain, (logits, labels) in points.items():
        for number, (name, colour) in enumerate(zip(names, _COLOURS, strict=True)):
            style = {"facecolors": colour, "alpha": 0.4} if domain == "source" else {"facecolors": "none"}
            across, deep, up = logits[labels == number].T.tolist()
            label = f"{domain}, {name}"
            axes.scatter(
                across, deep, up, s=12, marker=_MARKS[domain], edgecolors=colour, label=label, **style
            )
    axes.set(xlabel=f"logit of {names[0]}", ylabel=f"logit of {names[1]}", zlabel=f"logit of {names[2]}")
    figure.legend(loc="upper center", ncols=len(points), fontsize="small", frameon=False)
    figure.savefig(path, dpi=110)
