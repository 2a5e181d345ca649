rule train_detector:
    """Fit a detector, or the classifier that several detectors rescore."""
    input:
        upstream,
    output:
        stored("train_detector"),
    log:
        "logs/train_detector/{key}.log",
    conda:
        ENVIRONMENT
    threads: graph_threads
    resources:
        mem_mb=grows(2000, 20),
        runtime=grows(20, 0.5),
        gpu=gpu,
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN


rule score_nodes:
    """Score every node with a frozen detector."""
    input:
        upstream,
    output:
        stored("score_nodes"),
    log:
        "logs/score_nodes/{key}.log",
    conda:
        ENVIRONMENT
    threads: graph_threads
    resources:
        mem_mb=grows(2000, 20),
        runtime=grows(20, 0.5),
        gpu=gpu,
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN


rule measure_detection:
    """Compare one run's scores with the truth."""
    input:
        upstream,
    output:
        stored("measure_detection"),
    log:
        "logs/measure_detection/{key}.log",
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
