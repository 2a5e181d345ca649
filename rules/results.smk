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
        threads: 1
        resources:
            mem_mb=grows(1000, 10),
            runtime=grows(10, 0.1),
        params:
            command=command,
            about=about,
        message:
            ABOUT
        shell:
            RUN
