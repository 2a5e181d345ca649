"""Loads pretrained models, from the local Hugging Face cache when they are there."""

from typing import Any

from transformers.utils import logging

from straynode.errors import InputError


def load_pretrained(loader: Any, model: str, revision: str, **options: Any) -> Any:
    """Call `loader.from_pretrained`.

    The cached copy comes first, so that compute nodes need no network and a moving branch cannot
    change a model between two steps of a run.
    """
    logging.disable_progress_bar()
    try:
        return loader.from_pretrained(model, revision=revision, local_files_only=True, **options)
    except (OSError, ValueError):
        logging.enable_progress_bar()
    try:
        return loader.from_pretrained(model, revision=revision, **options)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load model {model!r}: {str(error).splitlines()[0]}") from error
