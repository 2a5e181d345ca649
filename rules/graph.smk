rule retrieve_dataset:
    """Download a public data set, or take it from the mirror."""
    input:
        upstream,
    output:
        stored("retrieve_dataset"),
    log:
        "logs/retrieve_dataset/{key}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=grows(1000, 10),
        runtime=grows(30, 0.2),
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN


rule build_graph:
    """Build the graph of a built-in data set."""
    input:
        upstream,
    output:
        stored("build_graph"),
    log:
        "logs/build_graph/{key}.log",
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


rule read_graph:
    """Read a graph from a nodes file and an edges file."""
    input:
        upstream,
    output:
        stored("read_graph"),
    log:
        "logs/read_graph/{key}.log",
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


rule embed_nodes:
    """Embed every node's text with the frozen encoder."""
    input:
        upstream,
    output:
        stored("embed_nodes"),
    log:
        "logs/embed_nodes/{key}.log",
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        mem_mb=model_memory,
        runtime=grows(60, 0.5),
        gpu=gpu,
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN


rule split_nodes:
    """Choose the labelled nodes, the test nodes and when each arrives."""
    input:
        upstream,
    output:
        stored("split_nodes"),
    log:
        "logs/split_nodes/{key}.log",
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
