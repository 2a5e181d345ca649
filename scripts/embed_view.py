from straynode.files import read_json
from straynode.research.shift.answers import load_answers
from straynode.research.shift.views import explanations, inserted, ranking_features, separate
from straynode.store.job import Job
from straynode.workflow.jobs.encoder import embed
from straynode.workflow.jobs.graph import load_graph, save_features


def main(job: Job) -> None:
    graph, view = load_graph(job), job.settings["view"]
    answers = job.inputs["answers"]
    if view == "p":
        features = ranking_features(load_answers(answers), len(graph), len(graph.classes))
    elif view == "e":
        features = embed(job, explanations(graph.texts, load_answers(answers)))
    else:
        enhance = inserted if view == "i" else separate
        features = embed(
            job, list(map(enhance, graph.texts, read_json(answers / "glossaries.json")))
        )
    save_features(job, features)
