"""Downloads models into the Hugging Face cache: `prefetch.py MODEL REVISION ...`."""

import sys

from straynode.errors import InputError
from straynode.hub import model_folder

if __name__ == "__main__":
    for model, revision in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        try:
            print(f"{model} is in {model_folder(model, revision)}")
        except InputError as error:
            sys.exit(f"straynode: {error}")
