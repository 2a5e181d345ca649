"""`straynode plan`: what a run would do, why, and what its LLMs would cost."""

import math
from argparse import SUPPRESS
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tqdm import tqdm

from straynode.cli.console import print_table
from straynode.cli.main import Parser
from straynode.cli.working_directory import Workflow, add_options, enter, load_workflow
from straynode.errors import InputError
from straynode.store.plan import Artifact
from straynode.store.published import check_replaceable
from straynode.workflow.experiments import EXPERIMENTS
from straynode.workflow.forecast.reasons import Reasons
from straynode.workflow.forecast.tally import Tally, add_up
from straynode.workflow.resources import asks_a_server
from straynode.workflow.spending import spent_usd

DESCRIPTION = """List the jobs that `straynode run` would start with the same arguments, and why,
and estimate their LLM calls, tokens and dollars, net of cached replies. Nothing is sent, spent or
written."""
MOST_COUNTED = 30_000
HEADINGS = ("Stage", "Model", "Calls", "Cached", "Input tokens", "Output tokens", "Dollars")


def main(arguments: list[str]) -> None:
    parser = Parser("plan", DESCRIPTION)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help="such as table2 (all)")
    add_options(parser)
    parser.add_argument("--prompts", action="store_true", help="print what servers would be sent")
    # So that `run` can be swapped for `plan` in a command line.
    parser.add_argument("--cores", "-c", "--jobs", "-j", "--profile", help=SUPPRESS)
    asked = parser.parse_intermixed_args(arguments)

    with TemporaryDirectory(prefix="straynode-plan-") as scratch:
        if asked.directory and not asked.directory.exists():  # `run` would make it
            asked.directory = scratch
        workflow = load_workflow(enter(asked))
        targets = [item for name in asked.targets or ["all"] for item in _target(workflow, name)]
        workflow.wiring.check(*workflow.publications.values(), *targets)
        pending = jobs_to_run(workflow, targets)
        if not pending:
            print("Nothing to run: the results are up to date.")
            return
        for publication in (job for job in pending if "outputs" in job.context):
            check_replaceable(publication)
        tallies = _tallies(workflow, pending, Path(scratch), asked.prompts)
        if asked.prompts:
            _print_prompts(tallies)
        reasons = Reasons(workflow.plan, pending)
        print(f"{len(pending)} {'job' if len(pending) == 1 else 'jobs'} would run:")
        for job in pending:
            print(f"  {job.stage}: {job.about}\n      {reasons.why(job)}")
        _print_bill(tallies, workflow.config.budget_usd)


def jobs_to_run(workflow: Workflow, targets: list[Artifact]) -> list[Artifact]:
    """As Snakemake decides: what is missing and needed, and whatever follows from that."""
    ordered = workflow.plan.behind(targets)
    jobs = {
        target
        for target in targets
        if not all(Path(p).exists() for p in [target.manifest, *target.context.get("outputs", [])])
    }
    while True:
        missing = [item for job in jobs for item in job.inputs.values() if not item.stored]
        more = {*workflow.plan.pending(missing)}
        more |= {item for item in ordered if not jobs.isdisjoint(item.inputs.values())}
        if more <= jobs:
            return [artifact for artifact in ordered if artifact in jobs]
        jobs |= more


def _target(workflow: Workflow, name: str) -> list[Artifact]:
    if name == "all":
        return list(workflow.publications.values())
    if name in EXPERIMENTS:
        return [workflow.experiment(name)]
    if name == "prefetch":
        return [a for a in workflow.everything() if a.stage == "retrieve_dataset"]
    for rule, folder in workflow.publications.items():
        if name == rule or Path(name) in map(Path, folder.context.get("outputs", [])):
            return [folder]
    raise InputError(f"unknown target {name!r}; there are all, prefetch, {', '.join(EXPERIMENTS)}")


def _tallies(
    workflow: Workflow, pending: list[Artifact], scratch: Path, prompts: bool
) -> dict[Artifact, Tally]:
    if not (asking := [job for job in pending if "llm" in job.context]):
        return {}
    from straynode.workflow.forecast.rehearsal import Rehearsal

    rehearsal = Rehearsal(workflow.wiring, scratch, math.inf if prompts else MOST_COUNTED)
    progress = tqdm(asking, desc="Estimating", unit="job", delay=3, leave=False, disable=None)
    return {job: rehearsal.tally(job) for job in progress}


def _print_prompts(tallies: dict[Artifact, Tally]) -> None:
    leaving = {
        job: tally.unsent for job, tally in tallies.items() if tally.unsent and asks_a_server(job)
    }
    for job, requests in leaving.items():
        llm, system = job.context["llm"], ""
        print(f"=== {job.stage}: {job.about}; to {llm['base_url'] or llm['provider']}")
        for request, exact in requests:
            if request.system != system:
                print(f"--- shared by the prompts that follow\n{(system := request.system)}")
            print(f"--- prompt{'' if exact else ', with stand-ins'}\n{request.prompt}")
    uncounted = [job for job, tally in tallies.items() if tally.problem or tally.is_bound]
    for job in (unknown := list(filter(asks_a_server, uncounted))):
        print(f"=== {job.stage}: {job.about}; it sends nodes' texts, in prompts not known yet")
    print("" if leaving or unknown else "No prompt would leave this machine.\n")


def _print_bill(tallies: dict[Artifact, Tally], budget: float) -> None:
    if not tallies:
        print("\nNo LLM would be asked.")
        return
    groups: dict[tuple[str, str], list[Tally]] = {}
    for job, tally in tallies.items():
        groups.setdefault((job.stage, job.context["llm"]["model"]), []).append(tally)
    rows = [
        (stage + " *" * any(t.is_bound for t in group), model, *_cells([t.counts for t in group]))
        for (stage, model), group in groups.items()
    ]
    counts = [tally.counts for tally in tallies.values()]
    print()
    print_table([HEADINGS, *rows, ("Total", "", *_cells(counts))], left=2)
    print()
    if any(tally.is_bound for tally in tallies.values()):
        print("* The most calls that the stage can make, with no cached or shared reply deducted.")
    for note in dict.fromkeys(filter(None, map(_warning, tallies, tallies.values()))):
        print(note)
    total, spent = add_up(counts), spent_usd()
    if total["max_cost_usd"]:
        print(f"Were every reply as long as it may be: ${total['max_cost_usd']:,.4f}.")
    print(f"budget_usd is {budget:g}, of which ${spent:,.4f} is spent.")
    if (known := sum(row["cost_usd"] or 0 for row in counts)) and spent + known > budget:
        print("The run would stop at that cap; raising it resumes.")


def _cells(counts: list[dict[str, Any]]) -> list[str]:
    total = add_up(counts)
    formats = dict.fromkeys(("calls", "cached", "input_tokens", "output_tokens"), ",")
    formats["cost_usd"] = ",.4f"
    if total["cost_usd"]:  # a cost is never shown as nothing
        total["cost_usd"] = max(total["cost_usd"], 0.0001)
    return ["unknown" if total[k] is None else format(total[k], f) for k, f in formats.items()]


def _warning(job: Artifact, tally: Tally) -> str | None:
    llm = job.context["llm"]
    if tally.problem:
        return f"{job.stage} cannot be estimated: {tally.problem}."
    if llm["replay"] and tally.counts["calls"]:
        return f"{llm['model']} is set to `replay`, but the cache lacks replies for {job.stage}."
    if tally.counts["cost_usd"] is None:
        return f"The price of {llm['model']} is unknown, so it is refused until it has a `price`."
    return None
