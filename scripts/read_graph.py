from straynode.files import write_json
from straynode.graph.spec import TableOptions
from straynode.graph.tables import read_graph
from straynode.store.job import Job


def main(job: Job) -> None:
    options = TableOptions.model_validate(job.settings["options"])
    graph, checks = read_graph(job.files["nodes"], job.files.get("edges"), options)
    graph.save(job.output)
    write_json(job.output / "checks.json", checks)
