# For any scheduler that takes a job script. docs/clusters.md has commands for others than PBS.
executor: cluster-generic
jobs: 100
local-cores: 4
latency-wait: 60
retries: 2

# OpenPBS refuses `ngpus`, even as 0, unless the site has defined it.
cluster-generic-submit-cmd: >-
  qsub -V -N {rule} -j oe -o logs
  -l select=1:ncpus={threads}:mem={resources.mem_mb}mb$([ {resources.gpu} = 0 ] || echo :ngpus={resources.gpu})
  -l walltime=$(({resources.runtime} * 60))
cluster-generic-cancel-cmd: qdel
# Without a status command, a job that the scheduler kills is waited for until you interrupt.
# cluster-generic-status-cmd: a command that prints running, success or failed for a job's id

default-resources:
  gpu: 0
