def published(view):
    """A view's marker, and its main files, which `snakemake --report` shows."""
    files = [view.manifest]
    for path in map(Path, view.context["outputs"]):
        caption = ROOT / "rules" / "captions" / f"{path.stem}.rst"
        shown = report(
            str(path),
            caption=str(caption) if caption.exists() else None,
            category=path.parent.name.capitalize(),
            labels={"file": path.name},
        )
        files.append(shown)
    return files


if "publish_results" in WORKFLOW.views:

    rule publish_results:
        """Write results/ from the store. Only publishing steps know the config's names."""
        input:
            inputs_of(WORKFLOW.views["publish_results"]),
        output:
            published(WORKFLOW.views["publish_results"]),
        log:
            "logs/publish_results.log",
        localrule: True
        conda:
            ENVIRONMENT
        params:
            command=command,
            about=about,
        message:
            ABOUT
        shell:
            RUN
