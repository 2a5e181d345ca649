# A graph, its features and its split. The names in capitals are inputs of the later files' rules.

from importlib.metadata import version

from straynode.workflow.flags import check_enough_labels
from straynode.workflow.preflight import check_known_classes


rule retrieve_dataset:
    """Download a public data set, or take it from the mirror."""
    resources:
        **LIGHT,
    params:
        downloads=setting("downloads"),
        mirror=unkeyed("config.mirror"),
    shell:
        run_script("../scripts/retrieve_dataset.py", "{dataset}")


# The example is made from the installed SciPy's documentation, and has no download.
SCIPY = version("scipy")


rule build_graph:
    """Build the graph of a built-in data set."""
    input:
        downloads=made_by(rules.retrieve_dataset, when="source.downloads"),
    resources:
        **LIGHT,
    params:
        module=code("source.module"),
        scipy=setting(lambda case: None if case.source.downloads else SCIPY),
    shell:
        run_script("../scripts/build_graph.py", "{dataset}")


rule read_graph:
    """Read the graph from its files."""
    input:
        nodes=file("data.nodes"),
        edges=file("data.edges"),
    resources:
        **LIGHT,
    params:
        options=setting(lambda case: case.data.table_options()),
    shell:
        run_script("../scripts/read_graph.py", "{dataset}")


WHOLE_GRAPH = made_by(rules.build_graph, when="source") | made_by(rules.read_graph)


rule clean_texts:
    """Take markup and boilerplate out of the texts."""
    input:
        graph=WHOLE_GRAPH,
    resources:
        **LIGHT,
    params:
        choose_encoder=setting("chooses_encoder"),
    shell:
        run_script("../scripts/clean_texts.py", "{dataset}", check=check_enough_labels)


rule sample_graph:
    """Cut a graph down to a sample of its nodes."""
    input:
        graph=WHOLE_GRAPH,
    resources:
        **LIGHT,
    params:
        nodes=setting("graph_sample"),
    shell:
        run_script("../scripts/sample_graph.py", "{dataset}")


# Cleaning also chooses an encoder for the texts' language. So rules that embed take it as `reading`.
CLEANED = made_by(rules.clean_texts, when="is_flagging")
GRAPH = CLEANED | made_by(rules.sample_graph, when="graph_sample") | WHOLE_GRAPH


rule embed_nodes:
    """Embed every node's text."""
    input:
        graph=GRAPH,
        reading=CLEANED,
    threads: MODEL_THREADS
    resources:
        **MODEL,
    params:
        encoder=model("encoder"),
    shell:
        run_script("../scripts/embed_nodes.py", "{dataset}, {encoder_name}")


rule read_embeddings:
    """Read the given embeddings, in place of an encoder's."""
    input:
        graph=WHOLE_GRAPH,
        embeddings=file("own_embeddings"),
    resources:
        **LIGHT,
    params:
        options=setting(lambda case: case.data.table_options()),
        column=setting("data.embedding_column"),
    shell:
        run_script("../scripts/read_embeddings.py", "{dataset}")


FEATURES = made_by(rules.read_embeddings, when="own_embeddings") | made_by(rules.embed_nodes)


rule split_nodes:
    """Choose the labelled nodes, the test nodes and when each arrives."""
    input:
        graph=GRAPH,
    resources:
        **LIGHT,
    params:
        known=setting("data.known"),
        exposure_class=setting("data.exposure_class"),
        most_known=setting("data.most_known"),
        present_from=setting("data.present_from"),
        labelled_share=setting("detection.labelled_share"),
        labels_per_class=setting("detection.labels_per_class"),
        regime=setting("regime"),
        labelling=setting("labelling"),
        seed=setting("split_seed"),
    shell:
        run_script("../scripts/split_nodes.py", "{split}", check=check_known_classes)


rule choose_anchors:
    """Set aside the labelled nodes that the LLM writes outliers from."""
    input:
        graph=GRAPH,
    resources:
        **LIGHT,
    params:
        limit=setting("config.outliers.limit"),
        seed=setting("seed"),
    shell:
        run_script("../scripts/choose_anchors.py", "{dataset}")


SPLIT = made_by(rules.choose_anchors, when="is_flagging") | made_by(rules.split_nodes)
