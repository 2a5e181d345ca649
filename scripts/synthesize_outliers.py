from straynode.files import read_json
from straynode.outliers.model import save_outliers
from straynode.outliers.synthesis import draft_outliers, synthesize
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
    drafts = draft_outliers(
        graph,
        split.train,
        read_json(job.inputs["categories"] / "categories.json")["categories"],
        count=min(settings["limit"], max(1, round(settings["share"] * known))),
        subgraph_size=settings["subgraph_size"],
        hard=settings["hard"],
        seed=settings["seed"],
    )
    with metered_llm(job) as llm:
        outliers = synthesize(
            llm, job.files["prompt"], graph, drafts, settings["domain"], settings["words"]
        )
    print(f"Kept {len(outliers)} of {len(drafts)} outliers; the rest failed or copied a node.")
    save_outliers(outliers, job.output)
    features = embed(job, [outlier.text for outlier in outliers])
    save_features(job, features)
