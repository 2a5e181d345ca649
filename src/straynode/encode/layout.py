"""What a model's files say about how it makes a vector, as sentence-transformers reads them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from straynode.encode.spec import DEFAULT_MODEL, DEFAULT_TOKENS, EncoderSpec
from straynode.errors import InputError
from straynode.files import read_json
from straynode.hub import hub_listing, loading, model_folder, unfinished

# Older models have a switch for each mode. Their vectors are joined in this order.
POOLING_SWITCHES = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
LAYERS = {"Dense", "LayerNorm", "Normalize", "Dropout"}
READING = "sentence_*_config.json"
NO_LIMIT = 1 << 30


@dataclass(frozen=True)
class Layout:
    """`body` is the folder of the transformer and its tokenizer.

    `layers` follow the pooling, each a kind and its folder. `width` cuts the vectors short.
    """

    model: str
    body: Path
    prefix: str
    limit: int
    lower_case: bool = False
    pooling: tuple[str, ...] = ("mean",)
    pool_prefix: bool = True
    layers: tuple[tuple[str, Path], ...] = ()
    width: int | None = None


def read_layout(spec: EncoderSpec) -> Layout:
    # The default model is known to pool by the mean, so a copy without its settings will do.
    plain = spec.pooling == "mean" or spec.model == DEFAULT_MODEL
    folder = model_folder(spec.model, spec.revision, subfolders=not plain)
    with loading(spec.model):
        # Only the hub's listing shows that a model has no such files.
        stated = all(any(folder.glob(name)) for name in ("modules.json", READING))
        if not (
            plain or stated or Path(spec.model).is_dir() or hub_listing(spec.model, spec.revision)
        ):
            raise unfinished(spec.model)
        if not plain and (folder / "modules.json").is_file():
            return _sentence_layout(spec, folder)
        limit = min(spec.max_tokens or DEFAULT_TOKENS, _most_tokens(folder))
        return Layout(spec.model, folder, spec.prefix or "", limit)


def _sentence_layout(spec: EncoderSpec, folder: Path) -> Layout:
    modules = [
        (module["type"], folder / module["path"]) for module in read_json(folder / "modules.json")
    ]
    kinds = [
        name.rpartition(".")[2] if name.startswith("sentence_transformers.") else name
        for name, _ in modules
    ]
    if kinds[:2] != ["Transformer", "Pooling"] or not LAYERS.issuperset(kinds[2:]):
        raise _unsupported(spec, f"is made of {', '.join(kinds)}")
    body, pooling_folder, *layer_folders = (path for _, path in modules)
    reading: dict[str, Any] = next(map(read_json, sorted(body.glob(READING))), {})
    if "message" in reading.get("modality_config", {}) or reading.get("processing_kwargs"):
        raise _unsupported(spec, "reads texts through a chat template or a processor")
    pooling = read_json(pooling_folder / "config.json")
    switched = [mode for switch, mode in POOLING_SWITCHES.items() if pooling.get(switch)]
    modes = pooling.get("pooling_mode") or switched or "mean"
    modes = (modes,) if isinstance(modes, str) else tuple(modes)
    if not set(modes) <= set(POOLING_SWITCHES.values()):
        raise _unsupported(spec, f"pools by {', '.join(modes)}")
    general = settings_in(folder / "config_sentence_transformers.json")
    prompt = general.get("prompts", {}).get(general.get("default_prompt_name")) or ""
    own_limit = reading.get("max_seq_length") or _most_tokens(body)
    limit = min(spec.max_tokens or own_limit, max(own_limit, _most_tokens(body)))
    return Layout(
        model=spec.model,
        body=body,
        prefix=prompt if spec.prefix is None else spec.prefix,
        limit=limit,
        lower_case=reading.get("do_lower_case", False),
        pooling=modes,
        pool_prefix=pooling.get("include_prompt", True),
        layers=tuple(zip(kinds[2:], layer_folders, strict=True)),
        width=general.get("truncate_dim"),
    )


def _most_tokens(body: Path) -> int:
    stated = [
        settings_in(body / "tokenizer_config.json").get("model_max_length"),
        settings_in(body / "config.json").get("max_position_embeddings"),
    ]
    return int(min([NO_LIMIT, *(limit for limit in stated if limit and limit > 0)]))


def settings_in(path: Path) -> dict[str, Any]:
    return read_json(path) if path.is_file() else {}


def _unsupported(spec: EncoderSpec, reason: str) -> InputError:
    return InputError(
        f"model {spec.model!r} {reason}, which straynode cannot run: "
        "choose another encoder, or embed the texts yourself and pass the vectors"
    )
