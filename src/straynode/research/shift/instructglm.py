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
        return torch.stack([losses.mean() for losses in self._losses(examples)]).mean()

    @torch.no_grad()
    def log_likelihoods(self, prompt: list[int], answers: Sequence[list[int]]) -> torch.Tensor:
        """Of each answer after the prompt."""
        examples = [(prompt, answer) for answer in answers]
        return -torch.stack([losses.sum() for losses in self._losses(examples)])

    def _losses(self, examples: Sequence[Example]) -> Sequence[torch.Tensor]:
        """The cross-entropy of each answer's tokens."""
        # An answer's last token is only predicted, never read.
        tokens, paths, seen = _as_tree([prompt + answer[:-1] for prompt, answer in examples])
        ids, mask = torch.tensor(tokens, device=device()), torch.tensor(seen, device=device())
        embedded = self.language.get_input_embeddings()(ids.clamp(min=0))
        nodes = self.node_token(self.features[-1 - ids[ids < 0]]).to(embedded.dtype)
        hidden = self.language.base_model(
            inputs_embeds=embedded.index_put((ids < 0,), nodes)[None],
            attention_mask=torch.where(mask, 0, -torch.inf).to(embedded.dtype)[None, None],
            position_ids=mask.sum(1)[None] - 1,
            use_cache=False,
        ).last_hidden_state[0]
        sizes = [len(answer) for _, answer in examples]
        before = [place for path, size in zip(paths, sizes, strict=True) for place in path[-size:]]
        logits = self.language.get_output_embeddings()(hidden[before]).float()
        targets = ids.new_tensor([token for _, answer in examples for token in answer])
        return cross_entropy(logits, targets, reduction="none").split(sizes)


def _as_tree(texts: Sequence[list[int]]) -> tuple[list[int], list[list[int]], np.ndarray]:
    """One sequence in which a beginning that texts share, such as the instruction, stands once.

    Returns its tokens, the places of each text's tokens, and which places each place may see.
    """
    places: dict[tuple[int, int], int] = {}
    paths = []
    for text in texts:
        path = [-1]
        for token in text:
            path.append(places.setdefault((path[-1], token), len(places)))
        paths.append(path[1:])
    seen = np.zeros((len(places), len(places)), bool)
    for path in paths:
        seen[np.ix_(path, path)] = np.tri(len(path), dtype=bool)
    return [token for _, token in places], paths, seen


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
        examples.sort()  # so that the prompts of a batch begin alike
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
