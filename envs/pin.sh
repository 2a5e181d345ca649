#!/usr/bin/env bash
# Rewrites the requirements files and the conda environment from pyproject.toml, with uv. Versions
# are kept unless uv is told otherwise: `envs/pin.sh --upgrade-package torch`.
set -euo pipefail
cd "$(dirname "$0")/.."

pin() {
    local file=$1
    shift
    uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
        --output-file "$file" "$@" >/dev/null
    # Each build of torch names its own CUDA libraries and Triton; a CPU build needs no CUDA.
    {
        echo "# Written by envs/pin.sh."
        grep -Ev '^(cuda-|nvidia-|triton=)' "$file" | sed -E 's/\+[a-z0-9.]+//'
    } >"$file.part"
    mv "$file.part" "$file"
}

pin envs/requirements.txt pyproject.toml --all-extras "$@"
pin envs/requirements-dev.txt --group dev --constraints envs/requirements.txt "$@"

# Snakemake copies this file elsewhere before conda reads it, so it cannot point to the others.
{
    cat <<YAML
# For \`--sdm conda\`. Written by envs/pin.sh.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
YAML
    sed -E '/^#/d; s/.*/      - "&"/' envs/requirements.txt
} >envs/straynode.yaml
