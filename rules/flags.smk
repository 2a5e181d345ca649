# `straynode detect`: flags for a user's own graph.

from straynode.workflow.flags import check_folder, flagging

OUTLIERS = dict(
    anchors=made_by(rules.choose_anchors, when="writes_outliers"),
    outliers=WRITTEN_OUTLIERS,
    edges=OUTLIER_EDGES,
    examples=OUTLIER_FILE,
)


rule fit_folds:
    """Fit and calibrate the detector."""
    input:
        **OUTLIERS,
        graph=GRAPH,
        features=FEATURES,
    priority: 1  # or the self-check would hold one core, and keep the fit from starting
    threads: graph_threads
    resources:
        **TRAINING,
    params:
        algorithm=setting("algorithm"),
        fit_module=code("detector.fit_module"),
        module=code("detector.module"),
        held_out=setting("held_out"),
    shell:
        run_script("../scripts/fit_folds.py", "{dataset}, {spec.method}")


rule hide_classes:
    """Hide each known class in turn, and see how well it is found."""
    input:
        # An LLM wrote its outliers with every class known, so a trial is fairer without them.
        **{role: item.only(lambda case: case.needs_outliers) for role, item in OUTLIERS.items()},
        graph=GRAPH,
        features=FEATURES,
    resources:
        **TRAINING,
    params:
        algorithm=setting("algorithm"),
        fit_module=code("detector.fit_module"),
        module=code("detector.module"),
    shell:
        run_script("../scripts/hide_classes.py", "{dataset}, {spec.method}")


rule flag_nodes:
    """Flag nodes at the asked rate, explain each flag and group them."""
    input:
        graph=GRAPH,
        features=FEATURES,
        folds=made_by(rules.fit_folds),
    threads: lambda wildcards: max(1, graph_threads(wildcards) - 1)  # beside the self-check
    resources:
        **WHOLE_GRAPH_WORK,
    params:
        rate=setting("spec.rate"),
    shell:
        run_script("../scripts/flag_nodes.py", "{dataset}, {spec.rate}")


rule name_groups:
    """Ask the LLM to name the groups of flagged nodes."""
    input:
        graph=GRAPH,
        review=made_by(rules.flag_nodes),
        prompt=prompt("project/detector/prompts/groups.txt"),
    threads: llm_threads
    resources:
        **ASKING,
    params:
        llm=model("namer"),
        domain=setting("data.domain"),
        class_names=setting("data.class_names"),
    shell:
        run_script("../scripts/name_groups.py", "{dataset}, LLM {llm}", at_most=bounds.group_names)


if CONFIG.flag:

    rule publish_flags:
        """Write the review queue, its report and the saved detector."""
        input:
            **OUTLIERS,
            graph=GRAPH,
            reading=CLEANED,
            features=FEATURES,
            folds=made_by(rules.fit_folds),
            trials=made_by(rules.hide_classes),
            review=made_by(rules.name_groups, when="spec.llm") | made_by(rules.flag_nodes),
            template=TEMPLATE,
        localrule: True
        resources:
            **LIGHT,
        params:
            algorithm=setting("algorithm"),
            method=setting("spec.method"),
            table=setting(lambda case: case.data.table_options()),
            saved_encoder=setting("encoder", when=lambda case: not case.own_embeddings),
            embedding_column=setting("data.embedding_column"),
            outputs=unkeyed("outputs"),
            pointers=unkeyed("pointers"),
        shell:
            run_script("../scripts/publish_flags.py", "{out}", check=check_folder)

    with exit_on_error():
        case = flagging(CONFIG, CONFIG.flag, PLAN.sources)
        publish("publish_flags", case, case.out)
