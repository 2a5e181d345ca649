"""InstructGLM (Ye et al., 2024): a language model, tuned with LoRA to write a node's class."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from peft import LoraConfig, get_peft_model
from torch import nn
from torch.nn.functional import cross_entropy
from transformers import AutoModelForCausalLM, AutoTokenizer, get_linear_schedule_with_warmup

from straynode.encode.transformer import pad
from straynode.errors import InputError
from straynode.gnn.network import seeded
from straynode.hardware import device, fast_dtype
from straynode.hub import load_pretrained
from straynode.progress import ProgressBar
from straynode.research.shift.classifier import standardised
from straynode.research.shift.instructions import Example, Instructions
from straynode.research.shift.task import ShiftTask

NODE_WIDTH = 512
WARM_UP = 0.05


class GraphLanguageModel(nn.Module):
    """A causal language model in which a node is one token: W2 ELU(LayerNorm(W1 x))."""

    def __init__(self, spec: Mapping[str, Any], features: np.ndarray) -> None:
        super().__init__()
        self.language = load_pretrained(
            AutoModelForCausalLM, spec["model"], spec["revision"], dtype=fast_dtype()
        )
        lora = LoraConfig(
            r=spec["rank"],
            lora_alpha=spec["rank"],
            lora_dropout=0.05,
            target_modules=spec["modules"],
        )
        try:
            with warnings.catch_warnings():
                # That concerns merging an adapter into tied weights, and none is merged.
                warnings.filterwarnings("ignore", ".*tie_word_embeddings")
                get_peft_model(self.language, lora)
        except ValueError as error:
            raise InputError(f"config key shift.instructglm.modules: {error}") from error
        self.node_token = nn.Sequential(
            nn.Linear(features.shape[1], NODE_WIDTH, bias=False),
            nn.LayerNorm(NODE_WIDTH),
            nn.ELU(),
            nn.Linear(NODE_WIDTH, self.language.get_input_embeddings().embedding_dim, bias=False),
        )
        self.features = torch.as_tensor(standardised(features), device=device())
        self.to(device())

    def loss(self, examples: Sequence[Example]) -> torch.Tensor:
        """The mean over examples of the mean cross-entropy of each one's answer tokens."""
        ids, mask = pad([prompt + answer for prompt, answer in examples], device())
        starts = torch.tensor([len(prompt) for prompt, _ in examples], device=device())
        answered = mask.bool() & (torch.arange(ids.shape[1], device=device()) >= starts[:, None])
        hidden = self._decode(ids, attention_mask=mask)
        losses = self._losses(hidden[answered.roll(-1, 1)], ids, answered)
        return (losses / answered.sum(1)).mean()

    @torch.no_grad()
    def log_likelihoods(self, prompt: list[int], answers: Sequence[list[int]]) -> torch.Tensor:
        """Of each answer after the prompt. They share one sequence, and cannot see each other."""
        ids, mask = pad(answers, device())
        used, start = mask.bool(), len(prompt)
        owners, offsets = used.nonzero().T
        positions = torch.cat([torch.arange(start, device=device()), start + offsets])
        owners = torch.cat([owners.new_full([start], -1), owners])
        seen = (positions <= positions[:, None]) & ((owners < 0) | (owners == owners[:, None]))
        hidden = self._decode(
            torch.cat([ids.new_tensor(prompt), ids[used]])[None],
            attention_mask=torch.where(seen, 0, -torch.inf).to(self.language.dtype)[None, None],
            position_ids=positions[None],
        )[0]
        # An answer's first token follows the prompt's last, and any other the one before it.
        before = torch.arange(start, len(hidden), device=device()) - 1
        return -self._losses(hidden[before.where(offsets > 0, start - 1)], ids, used)

    def _decode(self, ids: torch.Tensor, **options: Any) -> torch.Tensor:
        embedded = self.language.get_input_embeddings()(ids.clamp(min=0))
        nodes = self.node_token(self.features[-1 - ids[ids < 0]]).to(embedded.dtype)
        embedded = embedded.index_put((ids < 0,), nodes)
        output = self.language.base_model(inputs_embeds=embedded, use_cache=False, **options)
        return output.last_hidden_state

    def _losses(self, hidden: torch.Tensor, ids: torch.Tensor, used: torch.Tensor) -> torch.Tensor:
        """Each row's summed cross-entropy. `hidden` has the state before each `used` token."""
        logits = self.language.get_output_embeddings()(hidden).float()
        losses = cross_entropy(logits, ids[used], reduction="none")
        return losses.new_zeros(used.shape).masked_scatter(used, losses).sum(1)


def tune_and_predict(
    task: ShiftTask,
    features: np.ndarray,
    nodes: np.ndarray,
    spec: Mapping[str, Any],
    template: Path,
    domain: str,
    classes: list[str],
) -> tuple[list[int], list[float]]:
    """The likeliest class name for each of `nodes`, and the loss of every training step."""
    tokenizer = load_pretrained(AutoTokenizer, spec["model"], spec["revision"])
    instructions = Instructions(task.graph, tokenizer, template, domain, classes, spec)
    rng = np.random.default_rng(task.seed)
    order = [
        rng.permutation(task.split.train.repeat(spec["prompts"])) for _ in range(spec["epochs"])
    ]
    with seeded(task.seed):
        model = GraphLanguageModel(spec, features)
        losses = _tune(model, instructions, np.concatenate(order), rng)
    names = [instructions.answer(name) for name in classes]
    predicted = [
        int(model.log_likelihoods(instructions.question(node), names).argmax())
        for node in ProgressBar(nodes.tolist(), "Classifying", unit="node", mininterval=5)
    ]
    return predicted, losses


def _tune(
    model: GraphLanguageModel,
    instructions: Instructions,
    nodes: np.ndarray,
    rng: np.random.Generator,
) -> list[float]:
    spec = instructions.spec
    size, steps = spec["batch_size"], -(-len(nodes) // (spec["batch_size"] * spec["accumulation"]))
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, spec["learning_rate"], weight_decay=0)
    schedule = get_linear_schedule_with_warmup(optimizer, int(WARM_UP * steps), steps)
    losses = []
    model.train()
    for group in ProgressBar(np.array_split(nodes, steps), "Tuning", unit="step", mininterval=5):
        examples = [item for node in group.tolist() for item in instructions.examples(node, rng)]
        examples.sort(key=lambda example: len(example[0]))  # so that little of a batch is padding
        losses.append(0.0)
        for start in range(0, len(examples), size):
            batch = examples[start : start + size]
            loss = model.loss(batch) * len(batch) / len(examples)
            loss.backward()
            losses[-1] += loss.item()
        nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    model.eval()
    return losses
