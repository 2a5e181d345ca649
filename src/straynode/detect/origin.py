"""Which detectors are straynode's own code, and so may be run on a saved folder's word."""

from pathlib import Path

from straynode.errors import InputError

SHARED_CLASSIFIER = "straynode.detect.classifier"


def built_in_methods() -> list[str]:
    files = sorted(Path(__file__).with_name("methods").glob("[!_]*.py"))
    return [path.stem.replace("_plus", "++") for path in files]


def built_in_module(name: str) -> str:
    return f"straynode.detect.methods.{name.replace('++', '_plus')}"


def check_origin(method: str, module: str, fit_module: str, named: str | None) -> None:
    """Refuse a saved detector that would import anything but a built-in method, or `named`.

    `method` counts too, as a loaded detector imports it when it is fitted again.
    """
    built_in = set(map(built_in_module, built_in_methods()))

    def module_of(name: str) -> str:
        return built_in_module(name) if built_in_module(name) in built_in else name

    if named is not None and module_of(named) != module:
        raise InputError(f"the detector was fitted with the method {module!r}, not {named!r}")
    if named is None and module not in built_in:
        if not all(part.isidentifier() for part in module.split(".")):
            raise ValueError(f"{module!r} is no module")
        raise InputError(
            f"the detector was fitted with the plug-in {module!r}, whose code it would run: if you "
            f"trust that, name it again with `straynode score --method {module}` or "
            f"`Detector.load(folder, method={module!r})`"
        )
    if module_of(method) != module or fit_module not in (module, SHARED_CLASSIFIER):
        raise ValueError("its method and its modules do not agree")
