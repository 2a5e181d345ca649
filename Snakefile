from snakemake.utils import min_version

min_version("9.27")


# The example runs only when no config file is given.
if not workflow.overwrite_configfiles:

    configfile: str(workflow.current_basedir.join("config/config.yaml"))


include: "rules/common.smk"
include: "rules/graph.smk"
include: "rules/outliers.smk"
include: "rules/detection.smk"
include: "rules/results.smk"


rule all:
    default_target: True
    input:
        [view.manifest for view in WORKFLOW.views.values()],
