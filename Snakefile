from snakemake.utils import min_version

min_version("9.27")


# The example runs only when no config file is given.
if not workflow.overwrite_configfiles:

    configfile: str(workflow.current_basedir.join("config/config.yaml"))


report: "rules/captions/workflow.rst"


include: "rules/common.smk"
include: "rules/resources.smk"
include: "rules/graph.smk"
include: "rules/outliers.smk"
include: "rules/detection.smk"
include: "rules/flags.smk"
include: "rules/shift_features.smk"
include: "rules/shift.smk"
include: "rules/results.smk"
include: "rules/cluster.smk"


complete_rules()


rule all:
    default_target: True
    input:
        [outputs_of(publication) for publication in PUBLICATIONS.values()],
