"""Pretrained models: whole copies in the local Hugging Face cache, and loading from them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from straynode.errors import InputError

SETTINGS_AND_VOCABULARY = {".json", ".jinja", ".model", ".txt", ".codes", ".spm", ".tiktoken"}
WEIGHTS = [("model*.safetensors", "adapter_model.safetensors"), ("pytorch_model*.bin",)]
LISTING_SECONDS = 15


def model_folder(model: str, revision: str, *, subfolders: bool = True) -> Path:
    """The folder of a model's files. A download that was cut short is finished first.

    transformers takes a missing file for one that the model never had, and carries on with
    defaults. So a cached copy is held against the hub's listing, which is cached beside it:
    compute nodes need no network, and a moving branch cannot change a model during a run.
    With `subfolders` false, a cached copy will do that is whole but for them.
    """
    if Path(model).is_dir():
        return Path(model)
    import httpx2

    with loading(model):
        cached, listing = cached_snapshot(model, revision), hub_listing(model, revision)
        wanted = [name for name in listing if subfolders or "/" not in name]
        if cached and wanted and _is_whole(cached, wanted):
            return cached
        try:
            return _download(model, cached.name if cached else revision)
        except (OSError, httpx2.HTTPError) as error:
            if not cached:
                raise OSError(f"it is no folder, and the hub did not give it: {error}") from error
            # Other programs cache no listing. What else their copy lacks, loading will show.
            if hub_listing(model, revision) or not (cached / "tokenizer_config.json").is_file():
                raise unfinished(model) from error
            return cached


def cached_snapshot(model: str, revision: str) -> Path | None:
    """A hub model's folder in the Hugging Face cache, which is named after its commit."""
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    with suppress(HFValidationError):  # loading says what is wrong with the name
        for name in ("config.json", "modules.json"):
            if isinstance(path := try_to_load_from_cache(model, name, revision=revision), str):
                return Path(path).parent
    return None


def hub_listing(model: str, revision: str) -> list[str]:
    """The files that the hub has for a model, or none if no listing is cached."""
    from huggingface_hub import get_cached_repo_tree
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    try:
        return [file.path for file in get_cached_repo_tree(model, revision=revision)]
    except CachedRepoTreeNotFoundError:
        return []


def load_pretrained(loader: Any, model: str, revision: str, **options: Any) -> Any:
    """Call `loader.from_pretrained` on a whole copy of the model."""
    return load_from_folder(loader, model_folder(model, revision), model, **options)


def load_from_folder(loader: Any, folder: Path, model: str, **options: Any) -> Any:
    """`model` is the name that an error gives."""
    from transformers.utils import logging

    logging.disable_progress_bar()
    with loading(model):
        loaded = loader.from_pretrained(folder, trust_remote_code=False, **options)
        # Without these files, a tokenizer is built that knows only its special tokens.
        names = set(getattr(loaded, "vocab_files_names", {}).values()) - {"tokenizer_config.json"}
        if names and not any((folder / name).is_file() for name in {"tokenizer.json", *names}):
            raise OSError(f"{folder} lacks the tokenizer's vocabulary, such as tokenizer.json")
    return loaded


def load_chat_tokenizer(model: str, revision: str) -> Any:
    from transformers import AutoTokenizer

    tokenizer = load_pretrained(AutoTokenizer, model, revision)
    if not tokenizer.chat_template:
        raise InputError(f"{model} has no chat template: choose an instruction-tuned model")
    return tokenizer


def check_model(folder: Path, model: str, *, generates: bool) -> None:
    """Raise what loading would, as far as that shows without reading the weights."""
    from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, AutoConfig, AutoTokenizer

    config = load_from_folder(AutoConfig, folder, model)
    load_from_folder(AutoTokenizer, folder, model)
    with loading(model):
        if generates and type(config) not in MODEL_FOR_CAUSAL_LM_MAPPING:
            raise ValueError(f"a {config.model_type} model is no causal language model")
        if not any(any(folder.glob(name)) for names in WEIGHTS for name in names):
            raise OSError(f"{folder} holds no weights")


@contextmanager
def loading(model: str) -> Iterator[None]:
    """Turns what a missing or damaged file, or a missing library, raises into one line."""
    from safetensors import SafetensorError

    try:
        yield
    except (OSError, ValueError, ImportError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"cannot load model {model!r}: {cause}") from error


def unfinished(model: str) -> InputError:
    return InputError(
        f"the download of model {model!r} is unfinished, and the hub cannot be reached: "
        "run this again with a connection, or give a folder that holds the whole model"
    )


def _download(model: str, revision: str) -> Path:
    from huggingface_hub import model_info, snapshot_download

    files = model_info(model, revision=revision, timeout=LISTING_SECONDS).siblings
    listing = [file.rfilename for file in files or []]
    folder = Path(snapshot_download(model, revision=revision, allow_patterns=_needed(listing)))
    # When the connection is lost, the client may hand back what it has.
    if not _is_whole(folder, listing):
        raise OSError("the download broke off")
    return folder


def _is_whole(folder: Path, listing: Iterable[str]) -> bool:
    return all((folder / name).is_file() for name in _needed(listing))


def _needed(listing: Iterable[str]) -> list[str]:
    """Settings, vocabulary and one format of weights, at the top and in numbered layers' folders.

    Other subfolders hold the same weights for other runtimes.
    """
    folders: dict[tuple[str, ...], list[PurePosixPath]] = {}
    for path in map(PurePosixPath, listing):
        if len(path.parts) == 1 or (len(path.parts) == 2 and path.parts[0][0].isdigit()):
            folders.setdefault(path.parts[:-1], []).append(path)
    needed = []
    for paths in folders.values():
        formats = ([path for path in paths if any(map(path.match, names))] for names in WEIGHTS)
        needed += [path for path in paths if path.suffix in SETTINGS_AND_VOCABULARY]
        needed += next(filter(None, formats), [])
    return [str(path) for path in needed]
