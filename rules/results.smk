# results/, and a folder in it for each of the LLMGuard paper's experiments.

from straynode.workflow.experiments import EXPERIMENTS
from straynode.workflow.reports import shown
from straynode.workflow.results import listed_reports, report_named

with exit_on_error():
    LISTED = listed_reports(CONFIG)


@cache
def experiment(name):
    """One that the config does not list is planned only when something asks for it."""
    if name in LISTED:
        return PUBLICATIONS[f"publish_{name}"]
    case = report_named(CONFIG, name)
    stage = Stage(getattr(rules, f"publish_{name}"), WIRING.calls)
    return WIRING.make(stage, case, case.folder)


def experiment_files(name):
    def files(wildcards):
        with exit_on_error():
            WIRING.check(experiment(name))
        return outputs_of(experiment(name)) if name in LISTED else experiment(name).manifest

    return files


@cache
def everything():
    """Whatever a target could ask for under this config."""
    for name in EXPERIMENTS:
        with suppress(InputError):
            experiment(name)
    return list(PLAN.artifacts.values())


for name in dict.fromkeys([*EXPERIMENTS, *LISTED]):

    rule:
        name:
            f"publish_{name}"
        input:
            shown=shown(
                WIRING,
                graph=GRAPH,
                split=SPLIT,
                scores=made_by(rules.score_nodes),
                metrics=made_by(rules.measure_detection),
                outliers=WRITTEN_OUTLIERS,
                edges=OUTLIER_EDGES,
                embeddings=made_by(rules.embed_tuned),
                verdicts=made_by(rules.rate_candidates),
                resemblance=made_by(rules.compare_categories),
                points=made_by(rules.project_outliers),
                shift_split=made_by(rules.split_shift),
                shift_metrics=made_by(rules.measure_shift),
                study=made_by(rules.study_annotations),
            ),
            template=TEMPLATE,
        output:
            # `publish` adds the files of a listed report.
            [] if name in LISTED else f"results/{name}/.{{key}}.json",
        localrule: True
        resources:
            **LIGHT,
        params:
            title=setting("title"),
            tables=setting("tables"),
        shell:
            run_script("../scripts/publish_results.py", "{folder}")

    if name in LISTED:
        with exit_on_error():
            case = report_named(CONFIG, name)
            publish(f"publish_{name}", case, case.folder)


for name in EXPERIMENTS:

    rule:
        name:
            name
        input:
            experiment_files(name),
        localrule: True
