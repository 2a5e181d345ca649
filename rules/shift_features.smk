# What all of a data set's shift runs share: features, and an LLM's answers about every node.

from straynode.workflow.preflight import check_word2vec
from straynode.workflow.shift import check_recording


rule embed_words:
    """Turn every node's words into TF-IDF or Word2Vec features."""
    input:
        graph=GRAPH,
        vectors=file("encoder.vectors"),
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
        words=setting("encoder.words"),
        terms=setting("terms", when=lambda run: run.encoder.words == "tfidf"),
        job=job_for("{dataset}, {encoder_name}", check=check_word2vec),
    message:
        ABOUT
    shell:
        run_script("../scripts/embed_words.py")


rule embed_hosted:
    """Embed every node's text with a hosted model. A text is paid for once."""
    input:
        graph=GRAPH,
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
        llm=model("encoder"),
        job=job_for("{dataset}, {encoder_name}"),
    message:
        ABOUT
    shell:
        run_script("../scripts/embed_hosted.py")


rule combine_views:
    """Build the features that multiview reads."""
    input:
        graph=GRAPH,
        features=made_by(rules.embed_nodes),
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
        job=job_for("{dataset}"),
    message:
        ABOUT
    shell:
        run_script("../scripts/combine_views.py")


rule read_answers:
    """Read recorded LLM answers, and match them to the graph's nodes and classes."""
    input:
        graph=GRAPH,
        whole=WHOLE_GRAPH,
        answers=file("recording.file"),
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
        price=setting("recording.price"),
        aliases=setting("aliases"),
        job=job_for("{dataset}, answers {llm}", check=check_recording),
    message:
        ABOUT
    shell:
        run_script("../scripts/read_answers.py")


rule explain_nodes:
    """Ask the LLM for every node's classes and its reasons (TAPE)."""
    input:
        graph=GRAPH,
        explain=prompt("research/shift/prompts/explain.txt"),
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
        gpu=gpu_if(asks_a_local_llm),
    params:
        llm=llm("categories"),
        domain=setting("data.domain"),
        class_names=setting("data.class_names"),
        questions=setting(keys("spec.questions", "words", "reply_words")),
        job=job_for("{dataset}, LLM {llm}"),
    message:
        ABOUT
    shell:
        run_script("../scripts/explain_nodes.py")


rule define_terms:
    """Ask the LLM to describe every node's technical terms (KEA)."""
    input:
        graph=GRAPH,
        terms=prompt("research/shift/prompts/terms.txt"),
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
        gpu=gpu_if(asks_a_local_llm),
    params:
        llm=llm("categories"),
        domain=setting("data.domain"),
        class_names=setting("data.class_names"),
        questions=setting(keys("spec.questions", "words", "reply_words", "terms")),
        job=job_for("{dataset}, LLM {llm}"),
    message:
        ABOUT
    shell:
        run_script("../scripts/define_terms.py")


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
        gpu=gpu_if(local_models),
    params:
        view=setting("text_view"),
        encoder=model("encoder", when=lambda run: run.text_view != "p"),
        job=job_for("{dataset}, {features}"),
    message:
        ABOUT
    shell:
        run_script("../scripts/embed_view.py")


HOSTED_FEATURES = made_by(rules.embed_hosted, when="is_hosted")
SHIFT_FEATURES = (
    made_by(rules.embed_view, when="text_view")
    | made_by(rules.embed_words, when="counts_words")
    | HOSTED_FEATURES
    | made_by(rules.embed_nodes)
)
