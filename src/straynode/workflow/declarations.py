"""The words in which a rule says what its job reads. Its key is computed from nothing else.

Each word returns an ordinary input or params function of Snakemake. Most take a query: a dotted
path within the case, such as "config.outliers.eta", or a function of the case.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from straynode.config import Role
from straynode.errors import InputError
from straynode.fingerprint import model_files, model_identity
from straynode.llm.spec import LLMSpec
from straynode.store.models import model_specs
from straynode.store.plan import Artifact
from straynode.workflow.case import Case
from straynode.workflow.location import PACKAGE
from straynode.workflow.preflight import check_prompts
from straynode.workflow.spending import LEDGER
from straynode.workflow.wiring import Check, Declared, Input, Param, ScriptCall, Stage, Wiring

Query = str | Callable[[Any], Any]


class Declarations:
    """Whatever takes `when` is left out of a job unless that query holds."""

    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring

    def made_by(self, rule: Any, when: Query | None = None) -> Input:
        """Another rule's artifact, for the same case. `a | b` is the first of two that applies."""
        stage = Stage(rule, self._wiring.calls)
        make = partial(self._wiring.make, stage)
        return Input(self._wiring, _getter(make, when), _enter_artifacts, (stage.name,))

    def each(self, source: Input, cases: Query) -> Input:
        """`source`, for each of several cases."""
        listed = _getter(cases)
        return replace(source, find=lambda case: [source.find(item) for item in listed(case)])

    def file(self, query: Query, when: Query | None = None) -> Input:
        """A raw file. Its bytes and its format are in the key; its path and timestamp are not."""
        return Input(self._wiring, _getter(query, when), _enter_file)

    def prompt(self, built_in: str, when: Query | None = None) -> Input:
        """One of the library's prompts, or the user's file of the same name."""
        path = PACKAGE / built_in
        return Input(self._wiring, _getter(lambda case: path, when), _enter_prompt)

    def setting(self, query: Query, when: Query | None = None) -> Param:
        """A value in the key, and in `job.settings`."""
        return Param(self._wiring, _getter(query, when), _enter_setting)

    def code(self, query: Query) -> Param:
        """A setting that names a module which the script loads. Its imports are in the key too."""
        return Param(self._wiring, _getter(query), _enter_code)

    def model(self, query: Query, when: Query | None = None) -> Param:
        """An LLM or an encoder, in `job.context`. Only what changes its output is in the key."""
        return Param(self._wiring, _getter(query, when), _enter_model)

    def llm(self, role: Role) -> Param:
        """The model that the case's LLM has in a role."""
        return self.model(lambda case: case.llm_for(role))

    def unkeyed(self, query: Query) -> Param:
        """A value that cannot change the result, in `job.context`."""
        return Param(self._wiring, _getter(query), _enter_context)

    def run_script(
        self, script: str, about: str, *, check: Check | None = None, at_most: Any = None
    ) -> ScriptCall:
        """`about` says whom a job is for, and `check` may stop the run before any job starts.

        A stage that asks an LLM gives `straynode plan` a function of `bounds` as `at_most`.
        """
        call = ScriptCall("{params.job.line} 2>&1 | tee {log:q}")
        call.script, call.about, call.check, call.at_most = Path(script), about, check, at_most
        self._wiring.calls[call.script.stem] = call
        return call


def keys(section: str, *names: str) -> Query:
    """A query for some keys of a section, so that its other keys change no job's key."""
    return lambda case: attrgetter(section)(case).model_dump(include=set(names))


def _getter(query: Query, when: Query | None = None) -> Callable[[Case], Any]:
    get = attrgetter(query) if isinstance(query, str) else query
    if when is None:
        return get
    applies = _getter(when)
    return lambda case: get(case) if applies(case) else None


def _enter_artifacts(entered: Declared, role: str, found: Artifact | Iterable[Any] | None) -> None:
    """Those of a list get the roles `role/0`, `role/1` and so on."""
    if isinstance(found, Artifact):
        entered.inputs[role] = found
    elif found:
        for place, item in enumerate(found):
            _enter_artifacts(entered, f"{role}/{place}", item)


def _enter_file(entered: Declared, role: str, path: Path | None) -> None:
    if path is not None:
        suffixes = [suffix.lower() for suffix in path.suffixes]
        ending = suffixes[-2:] if suffixes[-1:] == [".gz"] else suffixes[-1:]
        entered.files[role], entered.settings[f"{role}_format"] = path, "".join(ending)


def _enter_prompt(entered: Declared, role: str, built_in: Path | None) -> None:
    if built_in is None:
        return
    entered.files[role] = built_in
    if (folder := entered.case.config.prompts) is not None:
        if not folder.is_dir():
            raise InputError(f"config key prompts: {folder.absolute()} is not a folder")
        entered.checks.append(check_prompts)
        if (own := folder / built_in.name).exists():
            entered.files[role] = own


def _enter_setting(entered: Declared, name: str, value: Any) -> None:
    entered.settings[name] = value.model_dump() if isinstance(value, BaseModel) else value


def _enter_code(entered: Declared, name: str, module: str) -> None:
    entered.settings[name] = module
    entered.modules.append(module)


def _enter_context(entered: Declared, name: str, value: Any) -> None:
    entered.context[name] = value


def _enter_model(entered: Declared, name: str, spec: BaseModel | Mapping[str, Any] | None) -> None:
    if spec is None:
        return
    values = spec.model_dump(mode="json") if isinstance(spec, BaseModel) else dict(spec)
    entered.context[name] = values
    if isinstance(spec, LLMSpec):
        entered.settings[name] = spec.identity()
        entered.modules.append(spec.module)
        entered.context |= {"ledger": LEDGER, "budget_usd": entered.case.config.budget_usd}
    else:
        entered.settings[name] = values | {"model": model_identity(values["model"])}
    if model_specs({name: values}):  # A folder's files are listed, so that the job checks them too.
        for path in model_files(values["model"]):
            entered.files[f"{name}/{path.relative_to(values['model']).as_posix()}"] = path
