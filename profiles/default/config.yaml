# Snakemake applies this profile to every run of the workflow.

# Keys in the output paths decide what is stale, so Snakemake need not keep its own records.
rerun-triggers: [mtime]
rerun-incomplete: true
# The default scheduler starts a solver for every batch of jobs, which costs more than small jobs do.
scheduler: greedy
