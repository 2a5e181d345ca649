"""Plans the `flag` section: calibrated flags for a user's own graph."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from straynode.detect.folds import check_labels, held_out_for
from straynode.detect.spec import DESCRIPTION, PUBLISHED, SUBFOLDER, FlagSpec
from straynode.encode.spec import EncoderSpec
from straynode.errors import InputError
from straynode.store.plan import Artifact
from straynode.store.views import check_replaceable, withdraw_if_incomplete
from straynode.workflow.methods import Method, describe_method
from straynode.workflow.outliers import OutlierStages, plan_outlier_file
from straynode.workflow.planner import LIBRARY, Planner
from straynode.workflow.preflight import read_labels
from straynode.workflow.results import RESULTS

Labels = Callable[[], tuple[list[str], np.ndarray]]


def plan_flags(planner: Planner) -> dict[str, Artifact]:
    """The view, by its rule's name. The rate is read after the fit, so a new one refits nothing."""
    config, spec = planner.config, planner.config.flag
    if spec is None:
        return {}
    name, data = spec.dataset, config.dataset(spec.dataset)
    if data.nodes is None:
        raise InputError(
            f"config key flag.dataset: {name!r} is built in, and has no unlabelled node"
        )
    # Snakemake backs a file up under its path, and `..` would lead that onto a file of the user's.
    out = spec.out.resolve() if ".." in spec.out.parts else spec.out
    if set(str(out)) & set("{}") or out.resolve() == RESULTS.resolve():
        raise InputError(f"config key flag.out: name a folder other than {RESULTS}, with no braces")
    method = describe_method(
        planner.plan.sources, spec.method, config.detectors.get(spec.method, {})
    )
    check_outliers(spec.method, method, file=data.outliers is not None, llm=spec.llm is not None)
    own = data.own_embeddings is not None
    check_encoder(config.encoder, own=own, linked=method.outliers == "linked")
    labels = cache(partial(read_labels, data, planner.graph(name)))
    planner = planner.cleaning(name)
    graph = planner.graph(name)
    whole = {"graph": graph, "features": planner.features(name)}
    outliers = _plan_outliers(planner, spec, method, labels)

    algorithm = {"algorithm": algorithm_of(method, config.gnn.model_dump(), spec.seed)}
    fit = partial(
        planner.add, about=f"{name}, {spec.method}", modules=[method.fit_module, method.module]
    )
    held_out = {"held_out": held_out_for(spec.rate)}
    folds = fit("fit_folds", inputs=whole | outliers, settings=algorithm | held_out)
    # Outliers were written with every class known, so a trial goes without them if it can.
    needed = {} if method.outliers == "optional" else outliers
    trials = fit("hide_classes", inputs=whole | needed, settings=algorithm)
    review = planner.add(
        "flag_nodes",
        f"{name}, {spec.rate}",
        inputs=whole | {"folds": folds},
        settings={"rate": spec.rate.model_dump()},
    )
    if spec.llm is not None:
        review = planner.add(
            "name_groups",
            f"{name}, LLM {spec.llm}",
            # A group that gets no name keeps its key terms.
            llm=config.llm(spec.llm, "categories").model_copy(update={"max_failed_share": 1.0}),
            prompt="project/detector/prompts/groups.txt",
            inputs={"graph": graph, "review": review},
            settings=data.model_dump(include={"domain", "class_names"}),
        )
    view = planner.add(
        "publish_flags",
        str(out),
        view=out,
        inputs=whole
        | outliers
        | {"folds": folds, "trials": trials, "review": review, "reading": graph},
        files={"template": LIBRARY / "report" / "templates" / "page.html"},
        settings=algorithm
        | {"method": spec.method, "table": data.table_options().model_dump()}
        | {"saved_encoder": None if own else config.encoder.model_dump()}
        | {"embedding_column": data.embedding_column},
        context={"outputs": [str(out / file) for file in PUBLISHED]}
        | {"pointers": [str(out / SUBFOLDER / DESCRIPTION)]},
    )
    anchor_limit = config.outliers.limit if "anchors" in outliers else 0
    planner.checks["flag labels"] = lambda: check_labels(labels()[1], spec.rate, anchor_limit)
    planner.checks["flag out"] = partial(
        _check_out, view, [data.nodes, data.edges, data.outliers, data.embeddings]
    )
    return {"publish_flags": view}


def algorithm_of(method: Method, network: dict[str, Any], seed: int) -> dict[str, Any]:
    """The fields of a `straynode.detect.algorithm.Algorithm`, which the planner does not import."""
    fields = ("module", "fit_module", "fit_options", "score_options")
    return {key: getattr(method, key) for key in fields} | {"network": network, "seed": seed}


def check_outliers(name: str, method: Method, *, file: bool, llm: bool) -> None:
    if method.outliers == "linked" and not llm:
        raise InputError(f"{name} needs an LLM: give `straynode detect` one with --llm")
    if method.outliers == "real" and not file:
        raise InputError(f"{name} needs real outliers: give a file of them with --outliers")
    if method.outliers in (None, "linked") and file:
        raise InputError(f"{name} takes no file of outliers; blend, gnnsafe++ and nodesafe++ do")


def check_encoder(encoder: EncoderSpec, *, own: bool, linked: bool) -> None:
    """`own` says that the user brings embeddings, and `linked` that an LLM must write outliers."""
    if own and linked:
        raise InputError(
            "this method embeds texts that an LLM writes, and cannot use your embeddings"
        )
    if own and encoder.is_named:
        raise InputError("give either an encoder or your own embeddings, and not both")


def _plan_outliers(
    planner: Planner, spec: FlagSpec, method: Method, labels: Labels
) -> dict[str, Artifact]:
    name, inputs = spec.dataset, {}
    embeds = planner.config.dataset(name).own_embeddings is None
    if spec.llm is not None and embeds and method.outliers in ("linked", "optional"):
        inputs["anchors"] = planner.add(
            "choose_anchors",
            name,
            inputs={"graph": planner.graph(name)},
            settings={"limit": planner.config.outliers.limit, "seed": spec.seed},
        )
        stages = OutlierStages(
            planner, name, spec.llm, inputs["anchors"], labels()[0], spec.seed, None
        )
        inputs["outliers"] = stages.outliers
        if method.outliers == "linked":
            inputs["edges"] = stages.edges
    if planner.config.dataset(name).outliers is not None:
        inputs["examples" if inputs else "outliers"] = plan_outlier_file(planner, name)
    return inputs


def _check_out(view: Artifact, inputs: Iterable[Path | None]) -> None:
    withdraw_if_incomplete(view)
    if not view.stored:
        check_replaceable(view, inputs)
