# Snakemake applies this profile to every run of the workflow.

# Keys in the output paths decide what is stale, so Snakemake need not keep its own records.
rerun-triggers: [mtime]
# A manifest is written last and at once, so one that exists is complete, even after a kill.
ignore-incomplete: true
rerun-incomplete: true
# Snakemake's lock outlives a killed run. The workflow takes its own, which does not.
nolock: true
# The default scheduler starts a solver for every batch of jobs, which costs more than small jobs do.
scheduler: greedy
