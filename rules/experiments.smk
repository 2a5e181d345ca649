# The LLMGuard paper's experiments. One that the config does not list is planned only when it is
# named as a target.


rule compare_categories:
    """Find the held-out class that each generated category is most like."""
    input:
        upstream,
    output:
        stored("compare_categories"),
    log:
        "logs/compare_categories/{key}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=model_memory,
        runtime=grows(10, 0.1),
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN


rule project_outliers:
    """Project labelled nodes and outliers onto a plane, by t-SNE."""
    input:
        upstream,
    output:
        stored("project_outliers"),
    log:
        "logs/project_outliers/{key}.log",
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


for name in EXPERIMENTS:
    listed = WORKFLOW.views.get(f"publish_{name}")

    rule:
        name:
            name
        input:
            experiment_files(name),
        localrule: True

    rule:
        name:
            f"publish_{name}"
        input:
            inputs_of(listed) if listed else upstream,
        output:
            published(listed) if listed else f"results/{name}/.{{key}}.json",
        log:
            f"logs/publish_{name}.log" if listed else f"logs/publish_{name}/{{key}}.log",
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
