"""Our departures from the ACAL paper. With all of them at their defaults, `cycle.py` runs alone."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from itertools import cycle, islice
from typing import ClassVar

import torch
from torch import Tensor, nn

from speechada.methods.cycle import MAPPING, Cycle, PaperConfig
from speechada.methods.passes import Terms, mapped, pseudo_labelled, task_losses
from speechada.training.batch import Batch, join
from speechada.training.method import Method, Start
from speechada.training.settings import at_least, between
from speechada.training.task import Drawing

_SEARCHED_ITEMS, _FITTED_BATCHES = 32, 32


@dataclass
class Departures:
    search_start: bool = False
    """A warp starts where M_S is surest of the target, and a `drawn` generator also measures what it can.
    Neither needs a label."""
    fit_first: int = at_least(0, 0)
    """Updates of G_ST and D_T alone before the first step, for a schedule too short for `mapping_first`."""
    generator_every: int = at_least(0, 1)
    """After `mapping_first`, all but M_T learn in one step of this many; with 0, in none."""
    mapped_share: float = between(0, 1, 1.0)
    """In the other steps, the chance that a source item is mapped. The rest are heard as they are."""
    broad_share: float = between(0, 1, 0.0)
    """The chance that a `drawn` generator then makes a blind draw, in case what it learned is wrong."""
    source_weight: float = at_least(0, 0.0)
    """M_T also learns the source domain, real and mapped from the target, and so does not forget it."""
    confidence: float = between(0, 1, 0.0)
    """Pseudo-labels below it are not learned from."""


@dataclass
class CycleConfig(Departures, PaperConfig):
    """The keys of every method of the cycle family."""

    def build(self, start: Start) -> Method:
        departs = any(getattr(self, each.name) != each.default for each in fields(Departures))
        ours = self.pseudo_labels == "teacher" or self.generators.startswith("drawn") or not self.generator_lr
        return Acal(self, start) if departs or ours else Cycle(self, start)


class Acal(Cycle):
    LOSS_NAMES: ClassVar = Cycle.LOSS_NAMES | {
        "m_t/source": "L_task(M_T(x_S))",
        "m_t/unmapped_source": "L_task(M_T(x_S)), unmapped items",
        "m_t/mapped_target": "L_task(M_T(G_TS(x_T)))",
    }

    config: CycleConfig

    def on_fit_start(self, coming: Iterator[dict[str, Batch]]) -> None:
        if self.config.search_start:
            self._search_start(coming)
        if self.config.fit_first and (sample := list(islice(coming, _FITTED_BATCHES))):
            # The mapping must add only what the source still lacks once it has been varied.
            self._fit_mapping(
                [each | {"source": self.task.vary(each["source"], "source")} for each in sample]
            )

    def _fit_mapping(self, sample: list[dict[str, Batch]]) -> None:
        if isinstance(self.g_st, Drawing):
            self.g_st.measure(*(join([each[domain] for each in sample]) for domain in ("target", "source")))
        schedule = replace(self.schedule, steps=self.config.fit_first)
        optimizers = [each for name, each in self.init_optimizers().items() if name in MAPPING]
        rates = [torch.optim.lr_scheduler.LambdaLR(each, schedule.lr_scale) for each in optimizers]
        for batches in islice(cycle(sample), schedule.steps):
            losses = self.l_adv(self.d_t, real=batches["target"], fake=mapped(self.g_st, batches["source"]))
            torch.stack(losses).sum().backward()
            for optimizer, rate in zip(optimizers, rates, strict=True):
                optimizer.step()
                optimizer.zero_grad()
                rate.step()

    @torch.no_grad()
    def _search_start(self, coming: Iterator[dict[str, Batch]]) -> None:
        steps = -(-_SEARCHED_ITEMS // self.schedule.target_batch_size)
        x_t = join([batches["target"] for batches in islice(coming, steps)])

        def confidence() -> float:
            return self.task.pseudo_label(self.source_model, mapped(self.g_ts, x_t))[1].mean().item()

        if isinstance(self.g_st, Drawing):
            self.g_st.measure(x_t)
        self.task.search_generator(self.g_ts, confidence)

    def compute_objectives(self, batches: dict[str, Batch], step: int) -> dict[str, Tensor]:
        if self._learns_mapping(step):
            return super().compute_objectives(batches, step)
        config, (x_s, x_t) = self.config, self.sample(batches, step)
        with torch.no_grad():
            m_t: Terms = {"m_t/target": (config.target_weight, x_t), **self._source_terms(x_s)}
            heard_back = self.from_target and config.source_weight
            m_t |= self.further_terms(x_s, mapped(self.g_ts, x_t) if heard_back else None)
        return task_losses(self.task, self.model, m_t)

    def _source_terms(self, x_s: Batch) -> Terms:
        """The source items, each either mapped or as it is."""
        share = self.config.mapped_share
        draws = x_s.uniform()[:, 0].tolist() if share < 1 else [0.0] * len(x_s)
        x = x_s.select([row for row, draw in enumerate(draws) if draw < share])
        rest = x_s.select([row for row, draw in enumerate(draws) if draw >= share])
        if x and isinstance(self.g_st, Drawing):
            x = self.g_st.draw_for_training(x, self.config.broad_share)
        elif x:
            x = mapped(self.g_st, x)
        return {"m_t/mapped_source": (1.0, x), "m_t/unmapped_source": (1.0, rest)}

    def with_pseudo_labels(self, x_t: Batch) -> Batch:
        who = self.config.pseudo_labels
        teacher, through = (self.result(), None) if who == "teacher" else (self.source_model, self.g_ts)
        if who == "none":
            return x_t
        return pseudo_labelled(self.task, x_t, teacher, self.config.confidence, through)

    def known_to_source_model(self, x_ts: Batch, given: Batch) -> Batch:
        """The teacher's labels are not M_S's own, so they may judge it."""
        return x_ts if self.config.pseudo_labels == "teacher" else super().known_to_source_model(x_ts, given)

    def further_terms(self, x_s: Batch, x_ts: Batch | None) -> Terms:
        config = self.config
        terms: Terms = {"m_t/source": (config.source_weight, x_s)}
        if x_ts is not None:
            terms["m_t/mapped_target"] = config.source_weight * config.target_weight, x_ts.detach()
        return terms

    def l_adv(self, discriminator: nn.Module, real: Batch, fake: Batch) -> tuple[Tensor, Tensor]:
        if isinstance(self.g_st, Drawing):
            real, fake = self.g_st.as_judged(real), self.g_st.as_judged(fake)
        return super().l_adv(discriminator, real, fake)

    def _learns_mapping(self, step: int) -> bool:
        every = self.config.generator_every
        return step < self.mapping_steps or bool(self.config.generator_lr and every and step % every == 0)

    def idle_optimizers(self, step: int) -> set[str]:
        return super().idle_optimizers(step) if self._learns_mapping(step) else {"source_model", *MAPPING}

    def share_of_peak_rate(self, optimizer: str, step: int) -> float:
        if optimizer in MAPPING and not self.config.generator_every:
            return replace(self.schedule, steps=self.mapping_steps).lr_scale(step)
        return super().share_of_peak_rate(optimizer, step)
