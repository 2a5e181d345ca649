# docs/clusters.md explains these settings, and how to use GPUs.
executor: slurm
jobs: 100
local-cores: 4
latency-wait: 60
# A retry gets more memory and time, and goes on from the cached replies and embeddings.
retries: 2
slurm-requeue: true

# squeue needs no accounting daemon. Where there is one, sacct remembers jobs for longer.
slurm-status-command: squeue

# default-resources:
#   slurm_partition: short
#   slurm_account: my-lab
# resources:
#   gpu: 4
