# What needs the network, which compute nodes may lack.

from straynode.workflow.resources import fetch_models


rule prefetch:
    """Download the data sets and models of the config and of its experiments."""
    input:
        lambda wildcards: [a.manifest for a in everything() if a.stage == "retrieve_dataset"],
    log:
        "logs/prefetch.log",
    localrule: True
    resources:
        mem_mb=1000,
        runtime=120,
    run:
        fetch_models(everything())


# Snakemake places whole rules, and one stage may ask both a hosted LLM and a local one. So the jobs
# that stay on the login node get a copy of their rule.
ONLINE = {}
for item in everything() if SUBMITS and CONFIG.login_node else []:
    if item.stage == "retrieve_dataset" or asks_a_server(item):
        ONLINE.setdefault(item.stage, []).append(item.key)

for stage, online_keys in ONLINE.items():
    original = getattr(rules, stage).rule

    rule:
        name:
            f"{stage}_online"
        input:
            **original.input,
        wildcard_constraints:
            key="|".join(online_keys),
        retries: 0
        localrule: True
        resources:
            mem_mb=model_memory,
            runtime=grows(240, 1),
        params:
            **original.params,
        shell:
            original.shellcmd

    workflow.ruleorder(f"{stage}_online", stage)
