# Helpers for the rules that publish results.

from functools import cache

from straynode.workflow.experiments import EXPERIMENTS


@cache
def experiment(name):
    with exit_on_error():
        view = WORKFLOW.add_experiment(name)
        WORKFLOW.check()
    return view


def experiment_files(name):
    listed = WORKFLOW.views.get(f"publish_{name}")
    return files_of(listed) if listed else lambda wildcards: experiment(name).manifest


def published(view):
    """A view's marker, and its main files, which `snakemake --report` shows.

    With `update`, Snakemake leaves them in place, so the job can refuse to replace an edited one.
    """
    files = [view.manifest]
    for path in map(Path, view.context["outputs"]):
        caption = ROOT / "rules" / "captions" / f"{path.stem}.rst"
        shown = report(
            update(str(path)),
            caption=str(caption) if caption.exists() else None,
            category=path.parent.name.capitalize(),
            labels={"file": path.name},
        )
        files.append(shown)
    return files
