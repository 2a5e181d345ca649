"""LoRA-tunes a causal language model to tell outliers from their anchors (LLMGuard, 4.3.1)."""

from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer, get_linear_schedule_with_warmup

from straynode.encode.transformer import pad
from straynode.hardware import device, fast_dtype
from straynode.hub import load_pretrained
from straynode.llm.prompts import render
from straynode.outliers.spec import TuningSpec
from straynode.progress import ProgressBar


def tune_encoder(
    spec: TuningSpec,
    prompt: Path,
    classes: list[str],
    known_texts: list[str],
    outlier_texts: list[str],
    seed: int,
) -> tuple[Any, list[float]]:
    """The model with its trained adapter, and each epoch's mean loss on the one-token answer."""
    torch.manual_seed(seed)
    tokenizer = load_pretrained(AutoTokenizer, spec.model, spec.revision)
    base = load_pretrained(AutoModelForCausalLM, spec.model, spec.revision, dtype=fast_dtype())
    model = get_peft_model(base, LoraConfig(r=spec.rank, lora_alpha=2 * spec.rank)).to(device())

    def instruction(text: str) -> list[int]:
        cut = tokenizer.decode(tokenizer.encode(text, add_special_tokens=False)[: spec.max_tokens])
        rendered = "\n".join(render(prompt, classes=classes, text=cut))
        return tokenizer.encode(rendered, split_special_tokens=True)

    examples = known_texts + outlier_texts
    yes, no = (tokenizer.encode(word, add_special_tokens=False)[-1] for word in (" yes", " no"))
    answers = torch.tensor([yes] * len(known_texts) + [no] * len(outlier_texts), device=device())

    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, spec.learning_rate)
    steps = spec.epochs * -(-len(examples) // spec.batch_size)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    losses = []
    model.train()
    with ProgressBar(total=steps, desc="Tuning", unit="step", mininterval=5) as progress:
        for _ in range(spec.epochs):
            total = 0.0
            for batch in torch.randperm(len(examples)).split(spec.batch_size):
                ids, mask = pad([instruction(examples[row]) for row in batch], device())
                output = base.base_model(input_ids=ids, attention_mask=mask, use_cache=False)
                # Only the answer's position needs the vocabulary-wide output layer.
                last = output.last_hidden_state[torch.arange(len(ids)), mask.sum(1) - 1]
                logits = base.get_output_embeddings()(last).float()
                loss = torch.nn.functional.cross_entropy(logits, answers[batch])
                optimizer.zero_grad()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(weights, 1.0)
                optimizer.step()
                schedule.step()
                total += loss.item() * len(batch)
                progress.update()
            losses.append(total / len(examples))
    return model, losses
