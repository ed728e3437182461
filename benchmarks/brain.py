"""Supervised training as a plain SpeechBrain recipe: a Brain, torch's GRU, and batches sorted by length."""

import random
from collections.abc import Callable
from itertools import cycle
from typing import Any

import speechbrain
import torch
from torch import Tensor

from benchmarks.literal import with_packed_grus
from benchmarks.workload import Workload, audio_seconds


class CtcBrain(speechbrain.Brain):
    def compute_forward(self, batch: Any, stage: Any) -> Tensor:
        features, shares = batch.to(self.device).features
        lengths = (shares * features.shape[1]).round().long().cpu()
        return self.modules.recogniser(features.mT, lengths).logits.log_softmax(-1)

    def compute_objectives(self, predictions: Tensor, batch: Any, stage: Any) -> Tensor:
        phones, shares = batch.phones
        return speechbrain.nnet.losses.ctc_loss(predictions, phones, batch.features.lengths, shares, 0)


def brain_step(work: Workload) -> Callable[[], float]:
    """Its spectrograms are ready in memory, which a recipe would compute in every step."""
    data, size = work.data["source"], work.schedule.batch_size
    rows = {
        name: {
            "features": data.inputs[item].T,
            "phones": torch.tensor(data.labels[item]),
            "frames": data.lengths[item],
        }
        for item, name in enumerate(data.ids)
    }
    dataset = speechbrain.dataio.dataset.DynamicItemDataset(
        rows, output_keys=["features", "phones", "frames"]
    )
    order = sorted(range(len(rows)), key=data.lengths.__getitem__)
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    random.Random(0).shuffle(batches)  # So that a few steps are a fair sample of the lengths.
    loader = iter(speechbrain.dataio.dataloader.make_dataloader(dataset, batch_sampler=cycle(batches)))
    brain = CtcBrain(
        {"recogniser": with_packed_grus(work.task.new_model())},
        opt_class=torch.optim.AdamW,
        run_opts={"device": str(work.hardware.device), "precision": work.hardware.precision},
    )
    brain.on_fit_start()
    brain.modules.train()

    def step() -> float:
        batch = next(loader)
        brain.step += 1
        brain.fit_batch(batch)
        return audio_seconds(batch.frames)

    return step
