# OOD-TAG: the pipelines on one split. Unless a case names another, its classifier is `gcn-sbert`.

from straynode.workflow.shift import check_graph, is_a


rule split_shift:
    """Split a graph under one shift, or record why it cannot be."""
    input:
        graph=GRAPH,
    resources:
        **LIGHT,
    params:
        shift=setting("shift"),
        seed=setting("seed"),
    shell:
        run_script("../scripts/split_shift.py", "{split}", check=check_graph)


rule train_classifier:
    """Train a GCN or an MLP on one kind of features."""
    input:
        graph=GRAPH,
        split=made_by(rules.split_shift),
        features=SHIFT_FEATURES,
    threads: graph_threads
    resources:
        **TRAINING,
    params:
        network=setting(lambda run: getattr(run.spec, run.backbone)),
        seed=setting("seed"),
    shell:
        run_script("../scripts/train_classifier.py", "{split}, {backbone}-{features}")


rule fit_multiview:
    """Classify every node with multiview."""
    input:
        graph=GRAPH,
        split=made_by(rules.split_shift),
        features=made_by(rules.combine_views),
        classifier=made_by(rules.train_classifier),
    threads: graph_threads
    resources:
        **TRAINING,
    params:
        adapted=setting(lambda run: run.pipeline.name == "multiview"),
        seed=setting("seed"),
    shell:
        run_script("../scripts/fit_multiview.py", "{split}, {pipeline.name}")


rule annotate_nodes:
    """Have the LLM label a few test nodes, and train on those (LLMGNN, LLMTTT)."""
    input:
        graph=GRAPH,
        split=made_by(rules.split_shift),
        features=made_by(rules.embed_nodes),
        classifier=made_by(rules.train_classifier, when="is_pretrained"),
        answers=RECORDING,
        annotate=prompt("research/shift/prompts/annotate.txt", when="is_live"),
    threads: answering_threads
    resources:
        **ASKING_OF_EACH_NODE | dict(gpu=gpu_if(asks_a_local_llm, is_large)),
    params:
        llm=llm("categories"),
        domain=setting("data.domain", when="is_live"),
        class_names=setting("data.class_names", when="is_live"),
        questions=setting(keys("spec.questions", "words"), when="is_live"),
        method=setting("pipeline.name"),
        annotators=setting("spec.annotators"),
        network=setting(lambda run: run.spec.gcn if run.is_pretrained else {}),
        seed=setting("seed"),
    shell:
        run_script(
            "../scripts/annotate_nodes.py",
            "{split}, {pipeline.name}, LLM {llm}",
            at_most=bounds.annotations,
        )


rule study_annotations:
    """Vary the annotators' selection and accuracy, using the true test labels."""
    input:
        graph=GRAPH,
        split=made_by(rules.split_shift),
        features=made_by(rules.embed_nodes),
        classifier=made_by(rules.train_classifier),
        answers=RECORDING,
    threads: graph_threads
    resources:
        **TRAINING,
    params:
        study=setting(keys("spec.study", "selections", "accuracies")),
        annotators=setting("spec.annotators"),
        network=setting("spec.gcn"),
        seed=setting("seed"),
    shell:
        run_script("../scripts/study_annotations.py", "{split}, with true labels")


rule predict_classes:
    """Ask the LLM for the class of each test node."""
    input:
        graph=GRAPH,
        split=made_by(rules.split_shift),
        answers=RECORDING,
        predict=prompt("research/shift/prompts/predict.txt", when="is_live"),
        summarise=prompt(
            "research/shift/prompts/summarise.txt", when=lambda run: run.prompt_style["two_hop"]
        ),
    threads: answering_threads
    resources:
        **ASKING_OF_EACH_NODE,
    params:
        llm=llm("categories"),
        domain=setting("data.domain", when="is_live"),
        class_names=setting("data.class_names", when="is_live"),
        questions=setting("sizes_of_predicting", when="is_live"),
        prompt=setting("prompt_style"),
        sample=setting("spec.test_sample"),
        seed=setting("seed"),
    shell:
        run_script(
            "../scripts/predict_classes.py",
            "{split}, {pipeline.name}, LLM {llm}",
            at_most=bounds.predictions,
        )


rule tune_predictor:
    """Instruction-tune a language model, and classify the test nodes (InstructGLM)."""
    input:
        graph=GRAPH,
        split=made_by(rules.split_shift),
        features=made_by(rules.embed_nodes),
        prompt=prompt("research/shift/prompts/instruct.txt"),
    threads: MODEL_THREADS
    resources:
        **MODEL | dict(runtime=grows(240, 5)),
    params:
        instructglm=model("spec.instructglm"),
        domain=setting("data.domain"),
        class_names=setting("data.class_names"),
        sample=setting("spec.test_sample"),
        seed=setting("seed"),
    shell:
        run_script("../scripts/tune_predictor.py", "{split}, instructglm")


ASKED = made_by(rules.annotate_nodes, when=is_a("annotator")) | made_by(
    rules.predict_classes, when=is_a("predictor")
)
PREDICTIONS = (
    ASKED
    | ANSWERS.only(is_a("pseudo-label"))
    | made_by(rules.fit_multiview, when=is_a("multiview"))
    | made_by(rules.tune_predictor, when=is_a("instructglm"))
    | each(made_by(rules.train_classifier), "members")
)
PAID_FOR = ASKED | HOSTED_FEATURES | ANSWERS.only(lambda run: run.pipeline.asks)


rule measure_shift:
    """Compare every run on one split with the test labels, and price it."""
    input:
        graph=GRAPH,
        split=made_by(rules.split_shift),
        predictions=each(PREDICTIONS, "runs"),
        paid=each(PAID_FOR, "runs"),
    resources:
        **LIGHT,
    params:
        prices=setting(lambda cell: [run.price for run in cell.runs]),
    shell:
        run_script("../scripts/measure_shift.py", "{split}, all methods")
