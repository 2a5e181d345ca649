# What all of a data set's shift runs share: features, and an LLM's answers about every node.

from straynode.workflow.preflight import check_word2vec
from straynode.workflow.shift import check_recording


rule embed_words:
    """Turn every node's words into TF-IDF or Word2Vec features."""
    input:
        graph=GRAPH,
        vectors=file("encoder.vectors"),
    resources:
        **WHOLE_GRAPH_WORK,
    params:
        words=setting("encoder.words"),
        terms=setting("terms", when=lambda run: run.encoder.words == "tfidf"),
    shell:
        run_script("../scripts/embed_words.py", "{dataset}, {encoder_name}", check=check_word2vec)


rule embed_hosted:
    """Embed every node's text with a hosted model. A text is paid for once."""
    input:
        graph=GRAPH,
    resources:
        **WHOLE_GRAPH_WORK,
    params:
        llm=model("encoder"),
    shell:
        run_script(
            "../scripts/embed_hosted.py", "{dataset}, {encoder_name}", at_most=bounds.embeddings
        )


rule combine_views:
    """Build the features that multiview reads."""
    input:
        graph=GRAPH,
        features=made_by(rules.embed_nodes),
    resources:
        **WHOLE_GRAPH_WORK,
    shell:
        run_script("../scripts/combine_views.py", "{dataset}")


rule read_answers:
    """Read recorded LLM answers, and match them to the graph's nodes and classes."""
    input:
        graph=GRAPH,
        whole=WHOLE_GRAPH,
        answers=file("recording.file"),
    resources:
        **LIGHT,
    params:
        price=setting("recording.price"),
        aliases=setting("aliases"),
    shell:
        run_script("../scripts/read_answers.py", "{dataset}, answers {llm}", check=check_recording)


rule explain_nodes:
    """Ask the LLM for every node's classes and its reasons (TAPE)."""
    input:
        graph=GRAPH,
        explain=prompt("research/shift/prompts/explain.txt"),
    threads: llm_threads
    resources:
        **ASKING_OF_EACH_NODE,
    params:
        llm=llm("categories"),
        domain=setting("data.domain"),
        class_names=setting("data.class_names"),
        questions=setting(keys("spec.questions", "words", "reply_words")),
    shell:
        run_script("../scripts/explain_nodes.py", "{dataset}, LLM {llm}", at_most=bounds.one_a_node)


rule define_terms:
    """Ask the LLM to describe every node's technical terms (KEA)."""
    input:
        graph=GRAPH,
        terms=prompt("research/shift/prompts/terms.txt"),
    threads: llm_threads
    resources:
        **ASKING_OF_EACH_NODE,
    params:
        llm=llm("categories"),
        domain=setting("data.domain"),
        class_names=setting("data.class_names"),
        questions=setting(keys("spec.questions", "words", "reply_words", "terms")),
    shell:
        run_script("../scripts/define_terms.py", "{dataset}, LLM {llm}", at_most=bounds.one_a_node)


RECORDING = made_by(rules.read_answers, when="recording")
ANSWERS = (
    RECORDING
    | made_by(rules.define_terms, when=lambda run: run.family == "kea")
    | made_by(rules.explain_nodes)
)


rule embed_view:
    """Turn the answers into the features of a text view: TAPE's P or E, or KEA's I or S."""
    input:
        graph=GRAPH,
        answers=ANSWERS,
    threads: MODEL_THREADS
    resources:
        **MODEL,
    params:
        view=setting("text_view"),
        encoder=model("encoder", when=lambda run: run.text_view != "p"),
    shell:
        run_script("../scripts/embed_view.py", "{dataset}, {features}")


HOSTED_FEATURES = made_by(rules.embed_hosted, when="is_hosted")
SHIFT_FEATURES = (
    made_by(rules.embed_view, when="text_view")
    | made_by(rules.embed_words, when="counts_words")
    | HOSTED_FEATURES
    | made_by(rules.embed_nodes)
)
