rule sample_graph:
    """Cut a graph down to a sample of its nodes."""
    input:
        upstream,
    output:
        stored("sample_graph"),
    log:
        "logs/sample_graph/{key}.log",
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


rule split_shift:
    """Split a graph under one shift, or record why it cannot be."""
    input:
        upstream,
    output:
        stored("split_shift"),
    log:
        "logs/split_shift/{key}.log",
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


rule embed_words:
    """Turn every node's words into TF-IDF or Word2Vec features."""
    input:
        upstream,
    output:
        stored("embed_words"),
    log:
        "logs/embed_words/{key}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=grows(2000, 30),
        runtime=grows(20, 0.5),
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN


rule embed_hosted:
    """Embed every node's text with a hosted model."""
    input:
        upstream,
    output:
        stored("embed_hosted"),
    log:
        "logs/embed_hosted/{key}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=grows(2000, 20),
        runtime=grows(60, 0.5),
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN


rule combine_views:
    """Build the features that multiview reads."""
    input:
        upstream,
    output:
        stored("combine_views"),
    log:
        "logs/combine_views/{key}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=grows(2000, 30),
        runtime=grows(20, 0.5),
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN


rule train_classifier:
    """Train a GCN or an MLP on one view's features."""
    input:
        upstream,
    output:
        stored("train_classifier"),
    log:
        "logs/train_classifier/{key}.log",
    conda:
        ENVIRONMENT
    threads: graph_threads
    resources:
        mem_mb=grows(2000, 30),
        runtime=grows(20, 0.5),
        gpu=gpu,
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN


rule fit_multiview:
    """Classify every node with multiview."""
    input:
        upstream,
    output:
        stored("fit_multiview"),
    log:
        "logs/fit_multiview/{key}.log",
    conda:
        ENVIRONMENT
    threads: graph_threads
    resources:
        mem_mb=grows(2000, 30),
        runtime=grows(20, 0.5),
        gpu=gpu,
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN


rule measure_shift:
    """Compare every run on one split with the test labels."""
    input:
        upstream,
    output:
        stored("measure_shift"),
    log:
        "logs/measure_shift/{key}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=grows(1000, 10),
        runtime=grows(10, 0.1),
        gpu=gpu,
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN
