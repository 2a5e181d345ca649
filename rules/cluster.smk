# What needs the network, which compute nodes may lack.


rule prefetch:
    """Download the data sets and models of the config and of its experiments."""
    input:
        downloads,
    log:
        "logs/prefetch.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
        runtime=120,
    params:
        command=prefetch_command,
    shell:
        RUN


# Snakemake places whole rules, and one stage may ask both a hosted LLM and a local one.
for stage, keys in online_keys().items():

    rule:
        name:
            f"{stage}_online"
        input:
            upstream,
        output:
            stored(stage),
        log:
            f"logs/{stage}/{{key}}.log",
        wildcard_constraints:
            key="|".join(keys),
        retries: 0
        localrule: True
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=model_memory,
            runtime=grows(240, 1),
        params:
            command=command,
            about=about,
        message:
            ABOUT
        shell:
            RUN

    workflow.ruleorder(f"{stage}_online", stage)
