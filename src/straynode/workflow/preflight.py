"""Checks that stop a run before any heavy or paid step."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
from safetensors import SafetensorError

from straynode.config import Dataset
from straynode.encode.spec import EncoderSpec
from straynode.errors import InputError
from straynode.extras import EXTRAS, missing, require
from straynode.files import read_arrays, read_json
from straynode.graph.catalog import CATALOG
from straynode.graph.classes import known_class_indices
from straynode.hub import check_model, load_chat_tokenizer, model_folder
from straynode.llm.spec import LLMSpec
from straynode.store.code import Sources
from straynode.store.plan import Artifact
from straynode.workflow.case import Case
from straynode.workflow.location import PACKAGE
from straynode.workflow.resources import local_models, needed_libraries

GENERATING_ROLES = ("llm", "tuning", "instructglm")
_CLASSES: dict[Artifact, list[str]] = {}


def classes_of(dataset: Dataset, graph: Artifact) -> Sequence[str] | None:
    """A graph's classes, if they can be known yet. A user's files are read once."""
    if dataset.source is not None:
        return CATALOG[dataset.source].classes
    if graph not in _CLASSES:
        _CLASSES[graph] = read_labels(dataset, graph)[0]
    return _CLASSES[graph]


def read_labels(dataset: Dataset, graph: Artifact) -> tuple[list[str], np.ndarray]:
    """A user's classes, and each node's. New files are read, and so checked, now."""
    if graph.stored:
        # The first job that opens a damaged artifact withdraws it.
        with suppress(OSError, ValueError, SafetensorError):
            labels = read_arrays(graph.folder / "graph.safetensors")["labels"]
            return read_json(graph.folder / "classes.json"), labels
    from straynode.graph.tables import read_graph

    assert dataset.nodes is not None
    read = read_graph(dataset.nodes, dataset.edges, dataset.table_options())[0]
    return read.classes, read.labels


def check_known_classes(case: Case, split: Artifact) -> None:
    name, dataset = case.dataset, case.data
    classes = classes_of(dataset, split.inputs["graph"])
    try:
        if classes is not None and dataset.known:
            known_class_indices(list(classes), dataset.known, dataset.exposure_class)
    except InputError as error:
        raise InputError(f"data set {name!r}: {error}") from error
    if unknown := dataset.class_names.keys() - set(classes or dataset.class_names):
        raise InputError(f"data set {name!r}: class_names has {min(unknown)!r}, which is no class")


def check_outlier_file(case: Case, outliers: Artifact) -> None:
    if not outliers.stored:
        from straynode.graph.tables import read_outliers

        read_outliers(outliers.files["outliers"], case.data.table_options())


def check_prompts(case: Case, _: Artifact) -> None:
    from straynode.llm.prompts import check_prompt

    assert case.config.prompts is not None
    names = sorted(path.name for path in PACKAGE.glob("**/prompts/*.txt"))
    for path in sorted(case.config.prompts.glob("[!.]*.txt")):
        if path.name not in names:
            raise InputError(f"{path} replaces no prompt; there are {', '.join(names)}")
        check_prompt(path)


def check_word2vec(case: Case, _: Artifact) -> None:
    if case.encoder.words == "word2vec":
        require("a word2vec method in `shift.methods`", "gensim")


def check_libraries(jobs: Sequence[Artifact], sources: Sources) -> None:
    """Name the extra that this install lacks for the jobs."""
    require("this run", *set().union(*(needed_libraries(job, sources) for job in jobs)))
    if missing(EXTRAS["torch"]):
        from straynode.encode.texts import check_installed

        encoding = (job for job in jobs if "encoder" in local_models(job))
        for encoder in {EncoderSpec(**job.context["encoder"]) for job in encoding}:
            check_installed(encoder)


def check_llms(pending: Iterable[Artifact]) -> None:
    """Each LLM that is about to be asked must have its key and its price.

    If a server is among them, which may charge, every local model of the run must load too.
    """
    jobs = list(pending)
    llms = [LLMSpec.model_validate(job.context["llm"]) for job in jobs if "llm" in job.context]
    for llm in llms:
        llm.check_ready()
    if any(llm.hosted and not llm.replay for llm in llms):
        users = {(role, *name): job for job in jobs for role, name in local_models(job).items()}
        for (role, model, revision), job in users.items():
            if role == "encoder":
                from straynode.encode.texts import check_loadable

                check_loadable(EncoderSpec(**job.context[role]))
            else:
                folder = model_folder(model, revision)
                check_model(folder, model, generates=role in GENERATING_ROLES)
            if role == "llm":
                load_chat_tokenizer(model, revision)
