# LLMGuard: an LLM writes nodes of classes that nobody labelled, and they are linked into the graph.

from straynode.workflow.preflight import check_outlier_file


rule name_categories:
    """Ask the LLM for categories near each known class."""
    input:
        graph=GRAPH,
        reading=CLEANED,
        prompt=prompt("outliers/prompts/categories.txt"),
    threads: llm_threads
    resources:
        **ASKING,
    params:
        llm=llm("categories"),
        encoder=model("encoder"),
        known=setting("known"),
        class_names=setting("known_class_names"),
        domain=setting("data.domain"),
        categories_per_class=setting("config.outliers.categories_per_class"),
        hard=setting("config.outliers.hard"),
    shell:
        run_script(
            "../scripts/name_categories.py", "{dataset}, LLM {llm}", at_most=bounds.categories
        )


rule synthesize_outliers:
    """Ask the LLM to write outliers, and to rate their links to the nodes that it is shown."""
    input:
        graph=GRAPH,
        split=SPLIT,
        categories=made_by(rules.name_categories),
        reading=CLEANED,
        prompt=prompt("outliers/prompts/texts.txt"),
    threads: llm_threads
    resources:
        **ASKING,
    params:
        llm=llm("texts"),
        encoder=model("encoder"),
        domain=setting("data.domain"),
        share=setting("config.outliers.share"),
        limit=setting("config.outliers.limit"),
        subgraph_size=setting("config.outliers.subgraph_size"),
        hard=setting("config.outliers.hard"),
        words=setting("config.outliers.words"),
        tries=setting("config.outliers.tries"),
        rates_by_encoder=setting("rates_by_encoder"),
        labelled_share=setting("labelled_share"),
        seed=setting("split_seed"),
    shell:
        run_script(
            "../scripts/synthesize_outliers.py", "{split}, LLM {llm}", at_most=bounds.outlier_texts
        )


rule rate_outlier_links:
    """Ask the LLM how strongly outliers relate to one another."""
    input:
        outliers=made_by(rules.synthesize_outliers),
        reading=CLEANED,
        prompt=prompt("outliers/prompts/strengths.txt"),
    threads: llm_threads
    resources:
        **ASKING,
    params:
        llm=llm("strengths"),
        encoder=model("encoder"),
        domain=setting("data.domain"),
        neighbours=setting("config.outliers.neighbours"),
        one_call_per_pair=setting("config.outliers.one_call_per_pair"),
        words=setting("config.outliers.words"),
    shell:
        run_script(
            "../scripts/rate_outlier_links.py", "{split}, LLM {llm}", at_most=bounds.outlier_links
        )


rule rate_by_encoder:
    """Rate the outliers' links by the cosines of their embeddings, in place of an LLM."""
    input:
        features=FEATURES,
        split=SPLIT,
        outliers=made_by(rules.synthesize_outliers),
    resources:
        **LIGHT,
    params:
        neighbours=setting("config.outliers.neighbours"),
        seed=setting("split_seed"),
    shell:
        run_script("../scripts/rate_by_encoder.py", "{split}, LLM {llm}")


ENCODER_RATINGS = made_by(rules.rate_by_encoder, when="rates_by_encoder")


rule tune_encoder:
    """LoRA-tune a language model to tell outliers from their anchors."""
    input:
        graph=GRAPH,
        split=SPLIT,
        outliers=made_by(rules.synthesize_outliers),
        prompt=prompt("outliers/prompts/tuning.txt"),
    threads: MODEL_THREADS
    resources:
        **MODEL,
    params:
        tuning=model("config.outliers.tuning"),
        class_names=setting("known_class_names"),
        seed=setting("split_seed"),
    shell:
        run_script("../scripts/tune_encoder.py", "{split}, LLM {llm}")


rule find_candidates:
    """Find each outlier's nearest nodes, which may become its neighbours."""
    input:
        features=FEATURES,
        split=SPLIT,
        outliers=made_by(rules.synthesize_outliers),
    resources:
        **LIGHT,
    params:
        candidates=setting("config.outliers.candidates"),
        seed=setting("split_seed"),
    shell:
        run_script("../scripts/find_candidates.py", "{split}, LLM {llm}")


rule embed_tuned:
    """Embed outliers and candidates with the tuned encoder."""
    input:
        graph=GRAPH,
        split=SPLIT,
        outliers=made_by(rules.synthesize_outliers),
        candidates=made_by(rules.find_candidates),
        ratings=ENCODER_RATINGS,
        encoder=made_by(rules.tune_encoder, when="config.outliers.tuning.epochs"),
    threads: MODEL_THREADS
    resources:
        **MODEL,
    params:
        tuning=model(keys("config.outliers.tuning", "model", "revision", "max_tokens")),
    shell:
        run_script("../scripts/embed_tuned.py", "{split}, LLM {llm}")


rule rate_candidates:
    """Ask the LLM about each candidate pair: the slow route that the predictors replace."""
    input:
        graph=GRAPH,
        split=SPLIT,
        outliers=made_by(rules.synthesize_outliers),
        candidates=made_by(rules.find_candidates),
        prompt=prompt("outliers/prompts/strengths.txt"),
    threads: llm_threads
    resources:
        **ASKING,
    params:
        llm=llm("strengths"),
        domain=setting("data.domain"),
        words=setting("config.outliers.words"),
    shell:
        run_script(
            "../scripts/rate_candidates.py", "{split}, LLM {llm}", at_most=bounds.candidate_links
        )


rule predict_edges:
    """Train the two edge predictors, and link the outliers into the graph."""
    input:
        graph=GRAPH,
        split=SPLIT,
        outliers=made_by(rules.synthesize_outliers),
        ratings=ENCODER_RATINGS,
        strengths=made_by(rules.rate_outlier_links, when=lambda case: not case.rates_by_encoder),
        candidates=made_by(rules.find_candidates, when="predicts_edges"),
        embeddings=made_by(rules.embed_tuned, when="predicts_edges"),
        verdicts=made_by(rules.rate_candidates, when="asks_about_edges"),
    resources:
        **TRAINING,
    params:
        eta=setting("config.outliers.eta"),
        seed=setting("split_seed"),
    shell:
        run_script("../scripts/predict_edges.py", "{split}, LLM {llm}")


rule read_outliers:
    """Read and embed the example outliers."""
    input:
        outliers=file("data.outliers"),
        reading=CLEANED,
        own=made_by(rules.read_embeddings, when="own_embeddings"),
    threads: MODEL_THREADS
    resources:
        mem_mb=model_memory,
        runtime=grows(60, 0.5),
    params:
        encoder=model("encoder", when=lambda case: not case.own_embeddings),
        options=setting(keys("data", "encoding", "quotes")),
        column=setting("data.embedding_column", when="own_embeddings"),
    shell:
        run_script("../scripts/read_outliers.py", "{dataset}", check=check_outlier_file)


WRITTEN_OUTLIERS = made_by(rules.synthesize_outliers, when="writes_outliers")
OUTLIER_EDGES = made_by(rules.predict_edges, when="links_outliers")
OUTLIER_FILE = made_by(rules.read_outliers, when="outlier_file")
