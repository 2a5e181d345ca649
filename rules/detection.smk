# Detection runs, and what the report says of an LLM's outliers.


rule draw_control:
    """Replace an LLM's outliers by random vectors, known texts or real unknown ones."""
    input:
        graph=GRAPH,
        features=FEATURES,
        split=SPLIT,
        outliers=WRITTEN_OUTLIERS,
    resources:
        **LIGHT,
    params:
        kind=setting("control"),
        seed=setting("split_seed"),
    shell:
        run_script("../scripts/draw_control.py", "{split}, {name}")


CONTROL = made_by(rules.draw_control, when="control")


rule train_detector:
    """Fit a detector, or the classifier that several detectors rescore."""
    input:
        graph=GRAPH,
        features=FEATURES,
        split=SPLIT,
        outliers=CONTROL | WRITTEN_OUTLIERS | OUTLIER_FILE,
        edges=OUTLIER_EDGES,
    threads: graph_threads
    resources:
        **TRAINING,
    params:
        module=code("detector.fit_module"),
        options=setting("detector.fit_options"),
        exposure=setting(lambda run: run.outliers == "exposure"),
        network=setting("config.gnn"),
        seed=setting("seed"),
    shell:
        run_script("../scripts/train_detector.py", "{protocol}, seed {seed}, {trained}")


rule score_nodes:
    """Score every node, late ones included, with a frozen detector."""
    input:
        graph=GRAPH,
        features=FEATURES,
        split=SPLIT,
        checkpoint=made_by(rules.train_detector),
    threads: graph_threads
    resources:
        **TRAINING,
    params:
        module=code("detector.module"),
        options=setting("detector.score_options"),
        network=setting("config.gnn"),
        seed=setting("seed"),
    shell:
        run_script("../scripts/score_nodes.py", "{protocol}, seed {seed}, {name}")


rule measure_detection:
    """Compare one run's scores with the truth, which no detector is given."""
    input:
        split=SPLIT,
        scores=made_by(rules.score_nodes),
        control=CONTROL,
    resources:
        **LIGHT,
    shell:
        run_script("../scripts/measure_detection.py", "{protocol}, seed {seed}, {name}")


rule compare_categories:
    """Find the held-out class that each generated category is most like."""
    input:
        graph=GRAPH,
        categories=made_by(rules.name_categories),
    resources:
        mem_mb=model_memory,
        runtime=grows(10, 0.1),
    params:
        encoder=model("encoder"),
        known=setting("known"),
        class_names=setting("data.class_names"),
    shell:
        run_script("../scripts/compare_categories.py", "{dataset}, LLM {llm}")


rule project_outliers:
    """Project labelled nodes, hard outliers and random outliers onto a plane, by t-SNE."""
    input:
        features=FEATURES,
        split=SPLIT,
        hard=made_by(rules.synthesize_outliers),
        random=each(made_by(rules.synthesize_outliers), "with_random_outliers"),
    resources:
        **LIGHT,
    params:
        seed=setting("split_seed"),
    shell:
        run_script("../scripts/project_outliers.py", "{split}, LLM {llm}")
