rule name_categories:
    """Ask the LLM for categories near each known class."""
    input:
        upstream,
    output:
        stored("name_categories"),
    log:
        "logs/name_categories/{key}.log",
    conda:
        ENVIRONMENT
    threads: llm_threads
    resources:
        mem_mb=model_memory,
        runtime=grows(240, 1),
        gpu=gpu,
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN


rule synthesize_outliers:
    """Ask the LLM to write outliers from anchors, subgraphs and categories."""
    input:
        upstream,
    output:
        stored("synthesize_outliers"),
    log:
        "logs/synthesize_outliers/{key}.log",
    conda:
        ENVIRONMENT
    threads: llm_threads
    resources:
        mem_mb=model_memory,
        runtime=grows(240, 1),
        gpu=gpu,
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN


rule read_outliers:
    """Read and embed a user's example outliers."""
    input:
        upstream,
    output:
        stored("read_outliers"),
    log:
        "logs/read_outliers/{key}.log",
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        mem_mb=model_memory,
        runtime=grows(60, 0.5),
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN


rule rate_outlier_links:
    """Ask the LLM how strongly outliers relate to one another."""
    input:
        upstream,
    output:
        stored("rate_outlier_links"),
    log:
        "logs/rate_outlier_links/{key}.log",
    conda:
        ENVIRONMENT
    threads: llm_threads
    resources:
        mem_mb=model_memory,
        runtime=grows(240, 1),
        gpu=gpu,
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN


rule tune_encoder:
    """LoRA-tune a language model to tell outliers from their anchors."""
    input:
        upstream,
    output:
        stored("tune_encoder"),
    log:
        "logs/tune_encoder/{key}.log",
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


rule find_candidates:
    """Find each outlier's nearest nodes, which may become its neighbours."""
    input:
        upstream,
    output:
        stored("find_candidates"),
    log:
        "logs/find_candidates/{key}.log",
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


rule embed_tuned:
    """Embed outliers and candidates with the tuned encoder."""
    input:
        upstream,
    output:
        stored("embed_tuned"),
    log:
        "logs/embed_tuned/{key}.log",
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


rule rate_candidates:
    """Ask the LLM about each candidate pair, instead of predicting."""
    input:
        upstream,
    output:
        stored("rate_candidates"),
    log:
        "logs/rate_candidates/{key}.log",
    conda:
        ENVIRONMENT
    threads: llm_threads
    resources:
        mem_mb=model_memory,
        runtime=grows(240, 1),
        gpu=gpu,
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN


rule predict_edges:
    """Train the two edge predictors and link the outliers into the graph."""
    input:
        upstream,
    output:
        stored("predict_edges"),
    log:
        "logs/predict_edges/{key}.log",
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
