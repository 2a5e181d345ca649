rule read_answers:
    """Read a file of recorded LLM answers."""
    input:
        upstream,
    output:
        stored("read_answers"),
    log:
        "logs/read_answers/{key}.log",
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


rule explain_nodes:
    """Ask the LLM for every node's classes and its reasons (TAPE)."""
    input:
        upstream,
    output:
        stored("explain_nodes"),
    log:
        "logs/explain_nodes/{key}.log",
    conda:
        ENVIRONMENT
    threads: llm_threads
    resources:
        mem_mb=model_memory,
        runtime=grows(240, 5),
        gpu=gpu,
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN


rule define_terms:
    """Ask the LLM to describe every node's technical terms (KEA)."""
    input:
        upstream,
    output:
        stored("define_terms"),
    log:
        "logs/define_terms/{key}.log",
    conda:
        ENVIRONMENT
    threads: llm_threads
    resources:
        mem_mb=model_memory,
        runtime=grows(240, 5),
        gpu=gpu,
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN


rule embed_view:
    """Turn the LLM's answers into the features of one view."""
    input:
        upstream,
    output:
        stored("embed_view"),
    log:
        "logs/embed_view/{key}.log",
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


rule annotate_nodes:
    """Have the LLM label a few test nodes, and train on those (LLMGNN, LLMTTT)."""
    input:
        upstream,
    output:
        stored("annotate_nodes"),
    log:
        "logs/annotate_nodes/{key}.log",
    conda:
        ENVIRONMENT
    threads: answering_threads
    resources:
        mem_mb=model_memory,
        runtime=grows(120, 2),
        gpu=gpu,
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN


rule study_annotations:
    """Vary the annotators' selection and accuracy, using the true test labels."""
    input:
        upstream,
    output:
        stored("study_annotations"),
    log:
        "logs/study_annotations/{key}.log",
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


rule predict_classes:
    """Ask the LLM for the class of each test node."""
    input:
        upstream,
    output:
        stored("predict_classes"),
    log:
        "logs/predict_classes/{key}.log",
    conda:
        ENVIRONMENT
    threads: answering_threads
    resources:
        mem_mb=model_memory,
        runtime=grows(120, 2),
        gpu=gpu,
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN


rule tune_predictor:
    """Instruction-tune a language model to classify nodes (InstructGLM)."""
    input:
        upstream,
    output:
        stored("tune_predictor"),
    log:
        "logs/tune_predictor/{key}.log",
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        mem_mb=model_memory,
        runtime=grows(240, 5),
        gpu=gpu,
    params:
        command=command,
        about=about,
    message:
        ABOUT
    shell:
        RUN
