from functools import partial

from straynode.files import read_json
from straynode.outliers.model import save_outliers
from straynode.outliers.synthesis import Writer, draft_outliers
from straynode.store.job import Job
from straynode.workflow.jobs.encoder import embed
from straynode.workflow.jobs.graph import save_features
from straynode.workflow.jobs.llm import metered_llm
from straynode.workflow.jobs.split import visible_graph


def main(job: Job) -> None:
    settings = job.settings
    graph, split = visible_graph(job)
    # The labels tell how many known nodes there are only if their share is known.
    share = settings["labelled_share"]
    known = (len(split.train) + len(split.validation)) / share if share else len(graph)
    named = read_json(job.inputs["categories"] / "categories.json")
    drafts = draft_outliers(
        graph,
        split.train,
        named["categories"],
        count=min(settings["limit"], max(1, round(settings["share"] * known))),
        subgraph_size=settings["subgraph_size"],
        hard=settings["hard"],
        seed=settings["seed"],
    )
    style = settings["domain"], settings["words"], not settings["rates_by_encoder"]
    writer = Writer(job.files["prompt"], graph, named["classes"], *style)
    with metered_llm(job) as llm:
        outliers, faults = writer.write(llm, partial(embed, job), drafts, settings["tries"])
    print(f"Kept {len(outliers)} of {len(drafts)} outliers; the rest failed or were faulty.")
    print(*(f"{count} of them: {fault}." for fault, count in faults.items()))
    save_outliers(outliers, job.output)
    features = embed(job, [outlier.text for outlier in outliers])
    save_features(job, features)
