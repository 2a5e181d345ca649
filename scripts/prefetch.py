"""Downloads models into the Hugging Face cache: `prefetch.py MODEL REVISION ...`."""

import sys
from pathlib import Path

from huggingface_hub import snapshot_download

# Subfolders hold the same weights in other formats.
FILES = ["*.json", "*.jinja", "*.model", "*.safetensors", "*.txt"]


def download(model: str, revision: str) -> None:
    for patterns in (FILES, ["pytorch_model*.bin"]):
        folder = snapshot_download(
            model, revision=revision, allow_patterns=patterns, ignore_patterns="*/*"
        )
        if any(Path(folder).glob("*.safetensors")):
            break
    print(f"{model} is in {folder}")


if __name__ == "__main__":
    for model, revision in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        try:
            download(model, revision)
        except (OSError, ValueError) as error:
            sys.exit(f"straynode: cannot download model {model!r}: {str(error).splitlines()[0]}")
