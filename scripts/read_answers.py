from straynode.errors import InputError
from straynode.files import write_json
from straynode.graph.model import Graph
from straynode.llm.prices import Price
from straynode.research.shift.answers import recorded_usage, save_answers, tally
from straynode.research.shift.recorded import ClassFinder, read_lines, to_answer
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_graph


def main(job: Job) -> None:
    graph, path = load_graph(job), job.files["answers"]
    lines = read_lines(path)
    if strangers := lines.keys() - set(Graph.load(job.inputs["whole"]).ids):
        raise InputError(f"{path} has an answer for {min(strangers)!r}, which is no node's id")
    finder = ClassFinder(graph.classes, job.settings["aliases"])
    price = job.settings["price"] and Price.model_validate(job.settings["price"])
    answers = {
        node: to_answer(lines[name], finder, price)
        for node, name in enumerate(graph.ids)
        if name in lines
    }
    save_answers(job.output, answers, len(graph))
    about = {
        "coverage": 100 * len(answers) / len(graph),
        "answered_by": ", ".join(sorted({line.model for line in lines.values() if line.model})),
    }
    write_json(job.output / "usage.json", recorded_usage(answers.values()) | tally(answers) | about)
