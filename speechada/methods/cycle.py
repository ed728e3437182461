"""The cycle family: CycleGAN, CyCADA, RCAL and ACAL as switches on one update.

Equation numbers are those of Hosseini-Asl et al., "Augmented Cyclic Adversarial Learning for Low
Resource Domain Adaptation". M_T is `self.model`.
"""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from itertools import islice
from typing import ClassVar

import torch
from torch import Tensor, nn

from speechada.methods.adversarial import gan_losses
from speechada.methods.passes import Terms, frozen, mapped, pseudo_labelled, task_losses
from speechada.training.batch import Batch, join
from speechada.training.method import Method, MethodConfig, Start
from speechada.training.settings import at_least, between, one_of

_SEARCHED_ITEMS = 32


@dataclass
class CycleConfig(MethodConfig):
    """The defaults are the paper's ACAL."""

    IS_BASELINE: ClassVar[bool] = False

    cycles: str = one_of("both", "source", "target", "none")
    """`source` is S→T→S and `target` is T→S→T. With `none` there is only G_ST and D_T."""
    cycle_loss: str = one_of("task", "l1", "none")
    augmented: str = one_of("both", "source_model", "none")
    """Which task models' losses on mapped data train the generators (eq. 6 and 7)."""
    pseudo_labels: str = one_of("mapped", "teacher", "none")
    """Who labels unlabelled target items: M_S(G_TS(x)) as in eq. 9, the averaged M_T, or nobody."""
    confidence: float = between(0, 1, 0.0)
    """Pseudo-labels below it are not learned from."""
    pseudo_labels_after: float = between(0, 1, 0.0)
    """The share of the steps that pass before there are any."""
    generators: str = one_of("plain", "residual", "warped")
    search_start: bool = False
    """`warped` generators start at the warp under which M_S is surest of the target. It needs no label."""
    bands: int = between(1, 64, 3)
    adversarial_weight: float = at_least(0, 1.0)
    cycle_weight: float = at_least(0, 1.0)
    semantic_weight: float = at_least(0, 0.0)
    """CyCADA's L_task(M_S(G_ST(x)), y)."""
    target_weight: float = at_least(0, 1.0)
    """Scales every task loss on target items."""
    source_weight: float = at_least(0, 0.0)
    """M_T also learns the source domain, real and mapped from the target, and so does not forget it."""
    source_model_lr: float = at_least(0, 0.1)
    """M_S's learning rate as a share of M_T's; 0 freezes it."""
    generator_lr: float = at_least(0, 4e-4)
    discriminator_lr: float = at_least(0, 4e-4)
    generator_every: int = at_least(1, 1)
    """Generators, discriminators and M_S learn in one step of this many. M_T learns in all."""

    def build(self, start: Start) -> Method:
        return Cycle(self, start)


class Cycle(Method):
    LOSS_NAMES: ClassVar = {
        "d_t": "L_adv(D_T)",
        "d_s": "L_adv(D_S)",
        "g_st/adversarial": "L_adv(G_ST)",
        "g_ts/adversarial": "L_adv(G_TS)",
        "cycle/source": "L_cyc(S→T→S)",
        "cycle/target": "L_cyc(T→S→T)",
        "m_s/source": "L_task(M_S(x_S))",
        "m_s/semantic": "L_task(M_S(G_ST(x_S)))",
        "m_s/mapped_target": "L_task(M_S(G_TS(x_T)))",
        "m_t/target": "L_task(M_T(x_T))",
        "m_t/source": "L_task(M_T(x_S))",
        "m_t/mapped_source": "L_task(M_T(G_ST(x_S)))",
        "m_t/mapped_target": "L_task(M_T(G_TS(x_T)))",
    }

    def __init__(self, config: CycleConfig, start: Start) -> None:
        super().__init__(start)
        self.config = config
        self.source_model = deepcopy(start.source_model).requires_grad_(config.source_model_lr > 0)
        self.g_st, self.g_ts = self.task.new_generators(config.generators)
        self.d_s = self.task.new_discriminator(config.bands)
        self.d_t = self.task.new_discriminator(config.bands)

    def init_optimizers(self) -> dict[str, torch.optim.Optimizer]:
        config, optimizers = self.config, super().init_optimizers()
        if config.source_model_lr:
            optimizers["source_model"] = self.task_optimizer(self.source_model, config.source_model_lr)
        for name, networks, rate in (
            ("generators", (self.g_st, self.g_ts), config.generator_lr),
            ("discriminators", (self.d_s, self.d_t), config.discriminator_lr),
        ):
            parameters = nn.ModuleList(networks).parameters()
            optimizers[name] = torch.optim.Adam(parameters, rate, betas=(0.5, 0.999), fused=True)
        return optimizers

    def idle_optimizers(self, step: int) -> set[str]:
        learns = self.config.generator_lr > 0 and step % self.config.generator_every == 0
        return set() if learns else {"source_model", "generators", "discriminators"}

    def mappings(self) -> dict[str, nn.Module]:
        return {"source_to_target": self.g_st, "target_to_source": self.g_ts}

    @torch.no_grad()
    def on_fit_start(self, coming: Iterator[dict[str, Batch]]) -> None:
        if not self.config.search_start:
            return
        steps = -(-_SEARCHED_ITEMS // self.schedule.target_batch_size)
        x_t = join([batches["target"] for batches in islice(coming, steps)])

        def confidence() -> float:
            return self.task.guess(self.source_model, mapped(self.g_ts, x_t))[1].mean().item()

        self.task.search_generator(self.g_ts, confidence)

    def compute_objectives(self, batches: dict[str, Batch], step: int) -> dict[str, Tensor]:
        config, task = self.config, self.task
        x_s = task.vary(batches["source"], "source")
        x_t = task.vary(self._with_pseudo_labels(batches["target"], step), "target")
        learns_mapping = not self.idle_optimizers(step)
        from_source, from_target = config.cycles != "target", config.cycles in ("both", "target")
        with torch.set_grad_enabled(learns_mapping and from_source):
            x_st = mapped(self.g_st, x_s)
        m_s: Terms = {"m_s/source": (1.0, x_s)}  # eq. 6 and 8
        m_t: Terms = {  # eq. 7 and 9
            "m_t/target": (config.target_weight, x_t),
            "m_t/mapped_source": (1.0, x_st if config.augmented == "both" else x_st.detach()),
            "m_t/source": (config.source_weight, x_s),
        }
        if from_target:
            with torch.set_grad_enabled(learns_mapping):
                x_ts = mapped(self.g_ts, x_t)
            m_t["m_t/mapped_target"] = config.source_weight * config.target_weight, x_ts.detach()
        if not learns_mapping:
            return task_losses(task, self.model, m_t)

        losses: dict[str, Tensor] = {}
        if from_source:
            losses["d_t"], fooling = gan_losses(task, self.d_t, real=x_t, fake=x_st)  # eq. 2
            losses["g_st/adversarial"] = config.adversarial_weight * fooling
            m_s["m_s/semantic"] = config.semantic_weight, x_st
            if config.cycles != "none":
                self._close_cycle("source", x_s, x_st, losses, m_s)
        if from_target:
            losses["d_s"], fooling = gan_losses(task, self.d_s, real=x_s, fake=x_ts)  # eq. 3
            losses["g_ts/adversarial"] = config.adversarial_weight * fooling
            # Eq. 6 has this term and eq. 8 does not: M_S must not be judged by its own guesses.
            known = x_ts if config.pseudo_labels == "teacher" else x_ts.relabelled(batches["target"].labels)
            m_s["m_s/mapped_target"] = (
                config.target_weight,
                known.detach() if config.augmented == "none" else known,
            )
            self._close_cycle("target", x_t, x_ts, losses, m_t)
        return losses | self._source_model_losses(m_s) | task_losses(task, self.model, m_t)

    def _with_pseudo_labels(self, x_t: Batch, step: int) -> Batch:
        config = self.config
        if config.pseudo_labels == "none" or step < config.pseudo_labels_after * self.schedule.steps:
            return x_t
        if config.pseudo_labels == "teacher":
            return pseudo_labelled(self.task, x_t, self.result(), config.confidence)
        return pseudo_labelled(self.task, x_t, self.source_model, config.confidence, self.g_ts)  # eq. 9

    def _close_cycle(
        self, domain: str, x: Batch, there: Batch, losses: dict[str, Tensor], terms: Terms
    ) -> None:
        config = self.config
        back, weight = (self.g_ts, 1.0) if domain == "source" else (self.g_st, config.target_weight)
        if config.cycle_loss == "task":  # eq. 5
            terms[f"cycle/{domain}"] = weight * config.cycle_weight, mapped(back, there)
        elif config.cycle_loss == "l1":  # eq. 4
            error = (mapped(back, there).inputs - x.inputs).abs().flatten(1).sum(1)
            sizes = x.lengths.to(error.device, non_blocking=True) * x.inputs[0, ..., 0].numel()
            losses[f"cycle/{domain}"] = config.cycle_weight * x.mean(error / sizes)

    def _source_model_losses(self, terms: Terms) -> dict[str, Tensor]:
        if self.config.source_model_lr:
            return task_losses(self.task, self.source_model, terms)
        with frozen(self.source_model):
            useful = {name: term for name, term in terms.items() if term[1].inputs.requires_grad}
            return task_losses(self.task, self.source_model, useful)
