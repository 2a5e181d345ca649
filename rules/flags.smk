rule clean_texts:
    """Take markup and boilerplate out of a user's texts, and choose their encoder."""
    input:
        upstream,
    output:
        stored("clean_texts"),
    log:
        "logs/clean_texts/{key}.log",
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


rule read_embeddings:
    """Read the user's own vectors, in place of the encoder's."""
    input:
        upstream,
    output:
        stored("read_embeddings"),
    log:
        "logs/read_embeddings/{key}.log",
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


rule choose_anchors:
    """Set aside the labelled nodes that the LLM writes outliers from."""
    input:
        upstream,
    output:
        stored("choose_anchors"),
    log:
        "logs/choose_anchors/{key}.log",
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


rule fit_folds:
    """Fit and calibrate the detector, for the unlabelled nodes and for new ones."""
    input:
        upstream,
    output:
        stored("fit_folds"),
    log:
        "logs/fit_folds/{key}.log",
    conda:
        ENVIRONMENT
    threads: graph_threads
    resources:
        mem_mb=grows(2000, 40),
        runtime=grows(30, 1),
        gpu=gpu,
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN


rule hide_classes:
    """Hide each known class in turn, and see how well it is found."""
    input:
        upstream,
    output:
        stored("hide_classes"),
    log:
        "logs/hide_classes/{key}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=grows(2000, 20),
        runtime=grows(30, 0.1),
        gpu=gpu,
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN


rule flag_nodes:
    """Flag nodes at the asked rate, explain each flag and group them."""
    input:
        upstream,
    output:
        stored("flag_nodes"),
    log:
        "logs/flag_nodes/{key}.log",
    conda:
        ENVIRONMENT
    threads: graph_threads
    resources:
        mem_mb=grows(1000, 20),
        runtime=grows(10, 0.2),
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN


rule name_groups:
    """Ask the LLM to name the groups of flagged nodes."""
    input:
        upstream,
    output:
        stored("name_groups"),
    log:
        "logs/name_groups/{key}.log",
    conda:
        ENVIRONMENT
    threads: llm_threads
    resources:
        mem_mb=model_memory,
        runtime=grows(60, 0.1),
        gpu=gpu,
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN


if "publish_flags" in WORKFLOW.views:

    rule publish_flags:
        """Write the review queue, its report and the saved detector."""
        input:
            inputs_of(WORKFLOW.views["publish_flags"]),
        output:
            published(WORKFLOW.views["publish_flags"]),
        log:
            "logs/publish_flags.log",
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
