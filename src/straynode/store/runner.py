"""Builds one artifact, and publishes it only if its recipe was what really ran."""

import platform
import runpy
import shutil
import sys
import time
import uuid
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from straynode.errors import StraynodeError
from straynode.files import SCRATCH, read_json, stamp, sync, write_json
from straynode.fingerprint import hash_file
from straynode.privacy import as_private_as
from straynode.store.job import Job
from straynode.store.locks import artifact_lock, publication_lock, waiting_for
from straynode.store.models import cached_commits
from straynode.store.plan import MANIFEST
from straynode.store.published import replacing
from straynode.store.versions import LOCK, switching

MANIFEST_FORMAT = 1
# Snakemake deletes a rule's output as its job starts, even if another run has just made it.
SPARE_MANIFEST = ".manifest.json"
RECORDED_LIBRARIES = (
    *("anthropic", "dgl", "numpy", "openai", "peft", "pyarrow"),
    *("scipy", "sklearn", "torch", "transformers"),
)


def run(description: dict[str, Any]) -> None:
    """Run the job that `Plan.job_description` describes.

    A job of a killed run, or of another folder, may be at the same artifact. Then this one waits.
    """
    manifest = Path(description["manifest"])
    is_publication = manifest.name != MANIFEST
    with waiting_for(publication_lock() if is_publication else artifact_lock(manifest.parent)):
        for abandoned in manifest.parent.glob(SCRATCH):
            if abandoned.is_dir():
                shutil.rmtree(abandoned, ignore_errors=True)
            elif not is_publication:  # In a user's folder, another command may be writing it.
                abandoned.unlink(missing_ok=True)
        if is_publication or not _intact_or_restored(manifest):
            sources = map(Path, description["sources"])
            with as_private_as(sources, *_own_paths(manifest, description["context"])):
                _build(description)


def _own_paths(manifest: Path, context: dict[str, Any]) -> list[Path]:
    """A publication's folder may hold files of the user's too."""
    if manifest.name == MANIFEST:
        return [manifest.parent]
    return [manifest, *map(Path, [*context.get("outputs", []), *context.get("pointers", [])])]


def _build(description: dict[str, Any]) -> None:
    recipe, manifest = description["recipe"], Path(description["manifest"])
    planned = {
        Path(path): recipe[kind][name]
        for kind in ("files", "code")
        for name, path in description[kind].items()
    }
    stamps = {path: stamp(path) for path in planned}
    _refuse([path for path in planned if not stamps[path] or hash_file(path) != planned[path]])
    inputs = {role: Path(path) for role, path in description["inputs"].items()}
    for upstream in set(inputs.values()):
        verify(upstream)

    scratch = manifest.with_name(f".{uuid.uuid4().hex}.part")
    scratch.mkdir(parents=True)
    job = Job(
        stage=recipe["stage"],
        settings=recipe["settings"],
        inputs={role: path.parent for role, path in inputs.items()},
        files={role: Path(path) for role, path in description["files"].items()},
        context=description["context"],
        cache=Path(description["cache"]),
        output=scratch,
    )
    try:
        started = time.perf_counter()
        runpy.run_path(description["code"][f"scripts/{job.stage}.py"])["main"](job)
        seconds = time.perf_counter() - started
        # Stamps, not hashes: an edit that was undone meanwhile may still have been read.
        _refuse([path for path in planned if stamp(path) != stamps[path]])
        record = {"format": MANIFEST_FORMAT, "about": description["about"], "recipe": recipe}
        record["commits"] = cached_commits(job.context)
        record |= {"seconds": seconds, "versions": _versions()}
        _publish(scratch, manifest, record, job.context.get("pointers", []))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def is_intact(manifest: Path) -> bool:
    try:
        outputs = read_json(manifest)["outputs"]
        return all(hash_file(manifest.parent / name) == outputs[name] for name in outputs)
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return False


def verify(manifest: Path) -> None:
    """Check an artifact against its checksums. A damaged one is withdrawn, to be built again."""
    if not _intact_or_restored(manifest):
        manifest.unlink(missing_ok=True)
        raise StraynodeError(f"{manifest.parent} is damaged; run again to rebuild it")


def _intact_or_restored(manifest: Path) -> bool:
    """Finished files are never made again: they could differ from what later artifacts rest on."""
    if is_intact(manifest):
        return True
    if restorable := is_intact(spare := manifest.with_name(SPARE_MANIFEST)):
        write_json(manifest, read_json(spare))
    return restorable


def _publish(scratch: Path, manifest: Path, record: dict[str, Any], pointers: list[str]) -> None:
    """`pointers` are outputs that make others current, as in `straynode.store.versions`."""
    folder = manifest.parent
    written = [path for path in sorted(scratch.rglob("*")) if path.is_file() and path.name != LOCK]
    outputs = {path.relative_to(scratch).as_posix(): hash_file(path) for path in written}
    for path in written:
        sync(path)
    with ExitStack() as stack:
        for pointer in pointers:
            stack.enter_context(switching(Path(pointer)))
        if manifest.name != MANIFEST:
            stack.enter_context(replacing(folder, outputs))
        for name in sorted(outputs, key=lambda name: str(folder / name) in pointers):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).replace(folder / name)
    if manifest.name == MANIFEST:
        write_json(manifest.with_name(SPARE_MANIFEST), record | {"outputs": outputs})
    write_json(manifest, record | {"outputs": outputs})


def _refuse(changed: list[Path]) -> None:
    if changed:
        raise StraynodeError(f"{changed[0]} changed while the workflow was running; run it again")


def _versions() -> dict[str, str]:
    """Of the libraries that are loaded, which in a forked job may be more than it used."""
    loaded = [name for name in RECORDED_LIBRARIES if name in sys.modules]
    versions = {name: str(sys.modules[name].__version__) for name in loaded}
    return {"python": platform.python_version()} | versions
