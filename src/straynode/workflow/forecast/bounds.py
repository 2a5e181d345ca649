"""The most that a job can ask, for when its requests cannot be counted. Rules name these."""

from dataclasses import dataclass, replace

from straynode.workflow.case import Case
from straynode.workflow.shift import ShiftRun


@dataclass(frozen=True)
class GraphSize:
    nodes: int
    classes: int
    words_a_text: float


@dataclass(frozen=True)
class Bound:
    """Besides its prompt, each call sends `texts` of up to `words`, and gets `reply_words`.

    A job is not `countable` if it trains, or embeds through a server, before it has asked.
    """

    calls: float
    texts: float = 1
    words: float = 10_000
    reply_words: float = 10
    countable: bool = True


def categories(case: Case, graph: GraphSize) -> Bound:
    from straynode.outliers.categories import ROUNDS

    calls = ROUNDS * (len(case.data.known) or graph.classes)
    return Bound(calls, 0, reply_words=12 * case.config.outliers.categories_per_class)


def outlier_texts(case: Case, graph: GraphSize) -> Bound:
    once = _outliers(case, graph)
    return replace(once, calls=once.calls * (case.config.outliers.tries or 1))


def _outliers(case: Case, graph: GraphSize) -> Bound:
    spec = case.config.outliers
    calls = min(spec.limit, max(1, spec.share * graph.nodes))
    words = min(spec.words, graph.words_a_text)
    return Bound(calls, 1 + spec.subgraph_size / 4, words, reply_words=words + 20)


def outlier_links(case: Case, graph: GraphSize) -> Bound:
    spec, outliers = case.config.outliers, _outliers(case, graph)
    calls = spec.neighbours if spec.one_call_per_pair else 1
    return Bound(outliers.calls * calls, 1 + spec.neighbours / max(1, calls), outliers.words)


def candidate_links(case: Case, graph: GraphSize) -> Bound:
    outliers = _outliers(case, graph)
    return Bound(outliers.calls * 2 * case.config.outliers.candidates, 2, outliers.words)


def group_names(case: Case, graph: GraphSize) -> Bound:
    from straynode.detect.groups import TYPICAL_MEMBERS
    from straynode.project.detector.naming import MOST_NAMED

    return Bound(MOST_NAMED, TYPICAL_MEMBERS, countable=False)


def embeddings(run: ShiftRun, graph: GraphSize) -> Bound:
    """Counted as a call for each text, though texts are sent together."""
    return Bound(graph.nodes, reply_words=0, countable=False)


def one_a_node(run: ShiftRun, graph: GraphSize) -> Bound:
    return Bound(graph.nodes, 1, run.spec.questions.words, run.spec.questions.reply_words)


def annotations(run: ShiftRun, graph: GraphSize) -> Bound:
    from straynode.research.shift.questions import SAMPLES

    spec = run.spec.annotators
    nodes = spec.llmgnn_per_class * graph.classes
    if run.pipeline.name == "llmttt":
        nodes = max(1, int(spec.llmttt_share * graph.nodes))
    calls = SAMPLES * min(nodes, graph.nodes)
    return Bound(calls, 1, run.spec.questions.words, reply_words=30, countable=False)


def predictions(run: ShiftRun, graph: GraphSize) -> Bound:
    from straynode.research.shift.task import sample_sizes

    sizes, sample = run.spec.questions, run.spec.test_sample
    nodes = min(graph.nodes, sum(sample_sizes(sample)) if sample else graph.nodes)
    shown = 1 + sizes.examples * run.prompt_style["few_shot"]
    if not run.prompt_style["two_hop"]:
        return Bound(nodes, shown, sizes.words)
    # Half of the calls summarise neighbours, and the others show a summary beside each text.
    calls = 2 * nodes + sizes.examples
    return Bound(calls, shown + sizes.neighbours / 2, sizes.words, sizes.reply_words / 2)
