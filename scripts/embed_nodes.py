from straynode.encode.texts import count_cut
from straynode.files import write_json
from straynode.store.job import Job
from straynode.workflow.jobs.encoder import embed, encoder_of
from straynode.workflow.jobs.graph import load_graph, save_features


def main(job: Job) -> None:
    texts = load_graph(job).texts
    save_features(job, embed(job, texts))
    if "reading" in job.inputs and not job.embed:
        cut = count_cut(texts, encoder_of(job, job.context["encoder"]), job.cache)
        write_json(job.output / "cut.json", cut)
