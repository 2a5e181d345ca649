"""What every part of the planning shares: graphs, features, prompts and models."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from straynode.config import Config
from straynode.errors import InputError
from straynode.fingerprint import model_files, model_identity
from straynode.graph.catalog import CATALOG
from straynode.llm.spec import LLMSpec
from straynode.store.models import model_specs
from straynode.store.plan import Artifact, Plan
from straynode.workflow.spending import LEDGER

LIBRARY = Path(__file__).parents[1]
# In a results table, for a run that has no LLM or no outliers.
NONE = "none"
# A built-in graph's size is not known before it is downloaded.
BUILT_IN_MEGABYTES = {"arxiv": 250, "products": 50, "wikics": 60, "pubmed": 40}


@dataclass(frozen=True)
class Planner:
    """Adds artifacts to `plan`. `checks` are run before anything is built, each at most once.

    `reading` is a user's graph with its texts cleaned, which then stands for the graph.
    """

    plan: Plan
    config: Config
    checks: dict[Any, Callable[[], object]] = field(default_factory=dict)
    reading: Artifact | None = None

    def override(self, changes: Mapping[str, Any]) -> "Planner":
        """Plan under other settings. Artifacts that they do not touch are shared."""
        return replace(self, config=self.config.override(changes))

    def cleaning(self, name: str) -> "Planner":
        """Plan on the cleaned texts of `name`, with an encoder that suits them."""
        choose = not (self.config.encoder.is_named or self.config.dataset(name).own_embeddings)
        reading = self.plan.add(
            "clean_texts",
            name,
            inputs={"graph": self.graph(name)},
            settings={"choose_encoder": choose},
        )
        return replace(self, reading=reading)

    def graph(self, name: str) -> Artifact:
        if self.reading:
            return self.reading
        dataset = self.config.dataset(name)
        if dataset.source is not None:
            return self._built_in_graph(name, dataset.source)
        paths = {"nodes": dataset.nodes, "edges": dataset.edges}
        files = {role: path for role, path in paths.items() if path is not None}
        settings = {
            "options": dataset.table_options().model_dump(),
            "formats": {role: file_format(path) for role, path in files.items()},
        }
        size = sum(path.stat().st_size for path in files.values() if path.is_file())
        return self.plan.add(
            "read_graph", name, settings=settings, files=files, megabytes=size / 1e6
        )

    def features(self, name: str) -> Artifact:
        dataset = self.config.dataset(name)
        if self.reading and (path := dataset.own_embeddings):
            settings = {"options": dataset.table_options().model_dump()}
            return self.plan.add(
                "read_embeddings",
                name,
                inputs={"graph": self.reading.inputs["graph"]},
                files={"embeddings": path},
                settings=settings
                | {"column": dataset.embedding_column, "format": file_format(path)},
                megabytes=path.stat().st_size / 1e6 if path.is_file() else 0,
            )
        return self.add("embed_nodes", name, encoder=True, inputs={"graph": self.graph(name)})

    def add(
        self,
        stage: str,
        about: str,
        *,
        llm: LLMSpec | None = None,
        encoder: bool = False,
        prompt: str | None = None,
        **recipe: Any,
    ) -> Artifact:
        """`Plan.add`, for a job that may use an LLM, the text encoder or a prompt.

        `prompt` is a path within the library, such as `outliers/prompts/texts.txt`.
        """
        settings, context = dict(recipe.pop("settings", {})), dict(recipe.pop("context", {}))
        files, modules = dict(recipe.pop("files", {})), list(recipe.pop("modules", []))
        if prompt is not None:
            files["prompt"] = self.prompt(prompt)
        if encoder:
            settings["encoder"] = identity(self.config.encoder)
            context["encoder"] = self.config.encoder.model_dump()
            if self.reading:
                recipe["inputs"] = {**recipe.get("inputs", {}), "reading": self.reading}
        if llm is not None:
            settings["llm"] = llm.identity()
            modules.append(llm.module)
            context["llm"] = llm.model_dump(mode="json")
            context |= {"ledger": LEDGER, "budget_usd": self.config.budget_usd}
        for role, spec in model_specs(context).items():  # so that the job checks them too
            for path in model_files(spec["model"]):
                files[f"{role}/{path.relative_to(spec['model']).as_posix()}"] = path
        artifact = self.plan.add(
            stage, about, settings=settings, context=context, files=files, modules=modules, **recipe
        )
        if llm is not None:
            artifact.context["llm"] = max(artifact.context["llm"], context["llm"], key=_caution)
        return artifact

    def prompt(self, built_in: str) -> Path:
        folder = self.config.prompts
        if folder is not None and not folder.is_dir():
            raise InputError(f"config key prompts: {folder.absolute()} is not a folder")
        if folder is not None:
            self.checks["prompts", folder] = partial(_check_prompts, folder)
        own = folder and folder / Path(built_in).name
        return own if own and own.exists() else LIBRARY / built_in

    def _built_in_graph(self, name: str, source_name: str) -> Artifact:
        source = CATALOG[source_name]
        add = partial(self.plan.add, about=name, megabytes=BUILT_IN_MEGABYTES.get(source_name, 3))
        settings, inputs = {"module": source.module}, {}
        if source.downloads:
            inputs["downloads"] = add(
                "retrieve_dataset",
                settings={"downloads": [asdict(download) for download in source.downloads]},
                context={"mirror": self.config.mirror},
            )
        else:
            settings["scipy"] = version("scipy")
        return add("build_graph", settings=settings, inputs=inputs, modules=[source.module])


def _caution(llm: Mapping[str, Any]) -> tuple[bool, float]:
    """Entries of `llms` that give the same replies share a job, which runs as the most careful."""
    price = llm["price"]
    return llm["replay"], price["input"] + price["output"] if price else 0


def _check_prompts(folder: Path) -> None:
    from straynode.llm.prompts import check_prompt

    names = sorted(path.name for path in LIBRARY.glob("**/prompts/*.txt"))
    for path in sorted(folder.glob("[!.]*.txt")):
        if path.name not in names:
            raise InputError(f"{path} replaces no prompt; there are {', '.join(names)}")
        check_prompt(path)


def identity(spec: BaseModel) -> dict[str, Any]:
    """A model's settings, with a local folder's path replaced by the hash of its files."""
    values = spec.model_dump()
    return values | {"model": model_identity(values["model"])}


def file_format(path: Path) -> str:
    """The part of a file's name that decides how it is read."""
    suffixes = [suffix.lower() for suffix in path.suffixes]
    return "".join(suffixes[-2:] if suffixes[-1:] == [".gz"] else suffixes[-1:])
