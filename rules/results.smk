if "publish_results" in WORKFLOW.views:

    rule publish_results:
        """Write results/ from the store. It is the only step that knows the config's names."""
        input:
            inputs_of(WORKFLOW.views["publish_results"]),
        output:
            WORKFLOW.views["publish_results"].manifest,
            WORKFLOW.views["publish_results"].context["outputs"],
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
