"""`straynode detect` and `score` from Python, with scikit-learn's manners."""

from collections.abc import Sequence
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from straynode.detect.algorithm import Algorithm
from straynode.detect.fitting import fit_detector
from straynode.detect.folds import check_labels, held_out_for
from straynode.detect.lookup import load_detector
from straynode.detect.spec import FlagSpec, Rate
from straynode.detect.task import Outliers
from straynode.encode.own import read_outlier_vectors, read_vectors
from straynode.encode.precision import with_precision
from straynode.encode.spec import EncoderSpec
from straynode.encode.texts import count_cut, embed_texts
from straynode.errors import InputError
from straynode.gnn.spec import ClassifierSpec
from straynode.graph.assemble import Checks
from straynode.graph.convert import ATTRIBUTES, to_graph
from straynode.graph.model import Graph
from straynode.graph.spec import TableOptions
from straynode.graph.tables import read_graph, read_outliers
from straynode.privacy import Privacy
from straynode.project.database import FILE_NAME
from straynode.project.detector.cleaning import (
    changed_texts,
    clean_graph,
    encoder_checks,
    suited_encoder,
    with_checks,
)
from straynode.project.detector.incoming import listed_if_text, read_incoming
from straynode.project.detector.reading import Reading
from straynode.project.detector.review import Review, group_nodes
from straynode.project.detector.saved import SavedDetector
from straynode.project.detector.selfcheck import Trial, hide_each_class
from straynode.project.folder import Folder
from straynode.project.report.queue import summary
from straynode.store.code import Sources
from straynode.validation import checked
from straynode.workflow.flags import algorithm_of, check_encoder, check_outliers
from straynode.workflow.methods import describe_method

File = str | PathLike[str]


class Detector(BaseEstimator):
    """Flags the unlabelled nodes that belong to no labelled class, at a stated error rate.

    `fdr`, if set, replaces `false_alarm_rate`, and either may be changed after `fit`. `settings`
    are the method's, `gnn` its network's, and `encoder` a model's name or the config's `encoder`
    section; with none, one is chosen for the texts' language. Embeddings are kept in the folder
    `cache`, if one is given.
    """

    def __init__(
        self,
        method: str = "blend",
        *,
        false_alarm_rate: float = 0.05,
        fdr: float | None = None,
        settings: dict[str, Any] | None = None,
        gnn: dict[str, Any] | None = None,
        encoder: str | dict[str, Any] | None = None,
        cache: File | None = None,
        seed: int = 0,
    ) -> None:
        self.method = method
        self.false_alarm_rate = false_alarm_rate
        self.fdr = fdr
        self.settings = settings
        self.gnn = gnn
        self.encoder = encoder
        self.cache = cache
        self.seed = seed

    def fit(
        self,
        nodes: Any,
        edges: Any = None,
        *,
        outliers: File | Sequence[str] | None = None,
        embeddings: Any = None,
        embedding_column: str | None = None,
        **options: Any,
    ) -> Self:
        """`nodes` and `edges` are files or data frames; or `nodes` is a DGL or PyG-style graph.

        `options` are a data set's keys, such as `id_column`, and a graph object's `texts`,
        `labels`, `ids` and `classes`. `outliers` are example texts of no known class.
        Your own `embeddings` are an array or a .npy file in the nodes' order, or a table with
        their ids; `embedding_column` names their column there, or else in `nodes`.
        """
        spec = checked(FlagSpec, {"dataset": "", "method": self.method, "seed": self.seed})
        method = describe_method(Sources(), spec.method, self.settings or {})
        check_outliers(spec.method, method, file=outliers is not None, llm=False)
        network = checked(ClassifierSpec, self.gnn or {}).model_dump()
        algorithm = Algorithm(**algorithm_of(method, network, spec.seed))
        model = self.encoder or {}
        encoder = checked(EncoderSpec, model if isinstance(model, dict) else {"model": str(model)})
        own = embeddings is not None or embedding_column is not None
        check_encoder(encoder, own=own, linked=False)
        raw, checks, table = _read(nodes, edges, options)
        privacy = Privacy.of([nodes, edges, outliers, embeddings])
        rate = self._rate()
        check_labels(raw.labels, rate)
        given = None if outliers is None else _outlier_texts(outliers, table)
        graph, checks, cleaner = clean_graph(raw, checks)
        with privacy.for_new_files(self._cache()):
            if own:
                source = nodes if embeddings is None else embeddings
                features = read_vectors(source, graph.ids, table, embedding_column)
                reading = Reading(cleaner, None, embedding_column)
            else:
                encoder, features, checks = self._embedded(graph.texts, encoder, checks)
                reading = Reading(cleaner, encoder)
            examples = None
            if given is not None:
                vectors = None
                if own and isinstance(outliers, str | PathLike):
                    vectors = read_outlier_vectors(
                        Path(outliers), given[0], table, embedding_column
                    )
                width, whose = features.shape[1], "the example outliers"
                texts, vectors = reading.read(given[0], width, self._cache(), vectors, whose)
                examples = Outliers(texts, given[1], vectors)

        held_out = held_out_for(rate)
        fitted = fit_detector(
            algorithm, algorithm.task(graph, features, examples), held_out=held_out
        )
        fitted.check_rate(rate)
        self._review: Review | None = None
        self._trials: list[Trial] | None = None
        self.saved_ = SavedDetector(
            graph=graph,
            features=features,
            checks=checks,
            table=table,
            reading=reading,
            method=spec.method,
            algorithm=algorithm,
            fitted=fitted,
            rate=rate,
            groups=group_nodes(graph, features, fitted, rate),
            outliers=examples,
            originals=changed_texts(raw, graph),
            privacy=privacy,
        )
        return self

    def set_params(self, **params: Any) -> Self:
        """A new `false_alarm_rate` replaces an earlier `fdr`."""
        cleared = {"fdr": None} if "false_alarm_rate" in params else {}
        return super().set_params(**cleared | params)

    @property
    def flags_(self) -> pd.DataFrame:
        """A row for each unlabelled node, as in flags.csv."""
        return self._reviewed().flags.copy()

    @property
    def summary_(self) -> str:
        """What `straynode detect` prints, such as whether the labels look like a random sample."""
        return summary(self._reviewed(), "unlabelled", self.saved_.checks.get("notes", []))

    @property
    def groups_(self) -> pd.DataFrame:
        """A row for each candidate class."""
        groups = [asdict(group) for group in self._reviewed().groups]
        table = pd.DataFrame(groups, columns=["number", "name", "size", "terms", "typical"])
        return table.rename(columns={"number": "group"})

    def predict(self, nodes: Any, edges: Any = None, **options: Any) -> pd.DataFrame:
        """A table like `flags_` for new nodes, whose edges may lead into the fitted graph.

        `nodes` is as for `fit`, or one text, or a list of texts, whose rows keep its order.
        `options` are those of `fit` that say how to read them, and their own embeddings.
        """
        saved, nodes = self._at_rate(), listed_if_text(nodes)
        new = read_incoming(saved, nodes, edges, options, whole=False)
        with Privacy.of([nodes]).for_new_files(self._cache()):
            flags = saved.score(new.extended, saved.rate, self._cache(), new.own).flags
        return (
            new.in_order(flags)
            if isinstance(nodes, list | tuple | np.ndarray | pd.Series)
            else flags
        )

    def self_check(self) -> pd.DataFrame:
        """Hide each known class in turn: its AUROC, and the share of it that is found."""
        rows = [
            (trial.hidden, len(trial.p_values), trial.auroc, trial.found(self._rate()))
            for trial in self._hidden_classes()
        ]
        return pd.DataFrame(rows, columns=["hidden", "nodes", "auroc", "found"])

    def report(self, path: File) -> None:
        """Write the page that `straynode detect` writes as report.html."""
        from straynode.project.report.page import write_report

        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"a report is an .html file, and {path} is not")
        reviewed = self._reviewed()
        trials = self._hidden_classes()
        with self.saved_.privacy.kept_in(Path(path)):
            write_report(Path(path), self.saved_, reviewed, trials)

    def save(self, folder: File) -> None:
        """Write a folder that `load` and `straynode score` read."""
        self._at_rate().save(Path(folder))

    @classmethod
    def load(cls, folder: File, method: str | None = None) -> Self:
        """From a folder that `save` or `straynode detect` wrote. `method` names a plug-in again.

        A project's detector knows its verdicts and added nodes, as in `straynode score`.
        """
        if Path(folder, FILE_NAME).exists():
            saved = Folder(Path(folder), method).scene(fresh=True).fit.saved
        else:
            saved = SavedDetector.load(Path(folder), method)
        detector = cls(
            saved.method,
            settings=saved.algorithm.fit_options | saved.algorithm.score_options,
            gnn=saved.algorithm.network,
            encoder=saved.reading.to_json()["encoder"],
            seed=saved.algorithm.seed,
            **saved.rate.model_dump(),
        )
        detector.saved_ = saved
        detector._review = detector._trials = None
        return detector

    def _rate(self) -> Rate:
        return checked(Rate, {"false_alarm_rate": self.false_alarm_rate, "fdr": self.fdr})

    def _cache(self) -> Path | None:
        return None if self.cache is None else Path(self.cache)

    def _embedded(
        self, texts: list[str], encoder: EncoderSpec, checks: Checks
    ) -> tuple[EncoderSpec, np.ndarray, Checks]:
        if not encoder.is_named:
            model, choice = suited_encoder(texts)
            encoder, checks = (
                encoder.model_copy(update={"model": model}),
                with_checks(checks, choice),
            )
        encoder = with_precision(encoder, texts, self._cache())
        features = embed_texts(texts, encoder, self._cache())
        cut = count_cut(texts, encoder, self._cache())
        return encoder, features, with_checks(checks, encoder_checks(encoder, cut))

    def _at_rate(self) -> SavedDetector:
        """The saved detector, brought in line with the present rate."""
        check_is_fitted(self, "saved_")
        if (rate := self._rate()) != self.saved_.rate:
            self.saved_, self._review = self.saved_.at_rate(rate), None
        return self.saved_

    def _reviewed(self) -> Review:
        saved = self._at_rate()
        self._review = self._review or saved.review()
        return self._review

    def _hidden_classes(self) -> list[Trial]:
        check_is_fitted(self, "saved_")
        if self._trials is None:
            saved = self.saved_
            needed = getattr(load_detector(saved.algorithm.module), "OUTLIERS", None) in (
                "real",
                "linked",
            )
            if needed and saved.outliers is None:
                raise InputError(
                    f"the self-check refits {saved.method} on its outliers, which were not saved: "
                    "see the report.html that `straynode detect` wrote, or call `fit` again"
                )
            whole = saved.algorithm.task(
                saved.graph, saved.features, saved.outliers if needed else None
            )
            self._trials = hide_each_class(saved.algorithm, whole)
        return self._trials


def _outlier_texts(
    outliers: File | Sequence[str], table: TableOptions
) -> tuple[list[str], list[str]]:
    """The texts, and their categories."""
    if isinstance(outliers, str | PathLike):
        return read_outliers(Path(outliers), table)
    # NumPy's strings are of a subclass.
    texts = [str(text) if isinstance(text, str) else text for text in outliers]
    if isinstance(outliers, pd.DataFrame) or {type(text) for text in texts} != {str}:
        raise InputError("`outliers` must be a file, or a list of one text or more")
    return texts, [""] * len(texts)


def _read(nodes: Any, edges: Any, options: dict[str, Any]) -> tuple[Graph, Checks, TableOptions]:
    beside = {name: value for name, value in options.items() if name in ATTRIBUTES}
    table = checked(TableOptions, {name: options[name] for name in options.keys() - beside.keys()})
    if not isinstance(nodes, str | PathLike):
        return *to_graph(nodes, edges, table, **beside), table
    if beside or not isinstance(edges, str | PathLike | None):
        raise InputError("with a nodes file, give the edges as a file too, and nothing in memory")
    return *read_graph(Path(nodes), None if edges is None else Path(edges), table), table
