#!/usr/bin/env bash
# Runs a command beside a one-node Slurm on loopback, and stops Slurm afterwards:
#   profiles/slurm/one-node.sh snakemake --profile profiles/slurm --cores 2
# For a container or a test machine. Needs root, and Debian's slurmctld slurmd slurm-client munge.
set -euo pipefail

fail() {
    echo "one-node.sh: $1" >&2
    exit 1
}

# Snakemake clears SLURM_CONF inside jobs, so the config must be in Slurm's own folder.
etc=/etc/slurm
mark="# Written by straynode's one-node.sh."
host=$(hostname -s)
(($#)) || fail "give a command to run"
((EUID == 0)) || fail "needs root"
for program in munged mungekey slurmctld slurmd sinfo; do
    command -v $program >/dev/null || fail "$program is not installed"
done
# The daemons listen on the address of the host's name.
[[ $(getent ahostsv4 "$(hostname)") == 127.* ]] || fail "$(hostname) must resolve to loopback"
exec 9<$etc
flock --nonblock 9 || fail "is running already"
for file in $etc/slurm.conf $etc/cgroup.conf; do
    [[ ! -e $file || $(head -n 1 $file) == "$mark" ]] || fail "$file exists, and is left alone"
done

state=$(mktemp -d)
daemons=()
stop() {
    timeout 10 scancel --user root 2>/dev/null || true
    kill "${daemons[@]}" 2>/dev/null || true
    wait
    rm -rf "$state" $etc/slurm.conf $etc/cgroup.conf
}
trap stop EXIT

printf '%s\nCgroupPlugin=cgroup/v1\n' "$mark" >$etc/cgroup.conf
cat >$etc/slurm.conf <<CONF
$mark
ClusterName=one-node
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$state/munge.socket
SlurmUser=root
StateSaveLocation=$state
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=$host NodeAddr=127.0.0.1 CPUs=$(getconf _NPROCESSORS_ONLN) RealMemory=$(awk '/MemTotal/ {print int($2 / 1024)}' /proc/meminfo)
PartitionName=main Nodes=ALL Default=YES State=UP
CONF

start() {
    "$@" >>"$state/log" 2>&1 9<&- &
    daemons+=($!)
}

await() {
    for _ in $(seq 120); do
        "$@" && return
        sleep 0.5
    done
    cat "$state/log" >&2
    fail "Slurm did not start"
}

node_is_idle() {
    [[ $(sinfo --noheader --format %t 2>/dev/null) == idle ]]
}

mungekey --create --keyfile "$state/munge.key"
start munged --foreground --force --key-file "$state/munge.key" --socket "$state/munge.socket" \
    --pid-file "$state/munged.pid" --seed-file "$state/munged.seed"
await test -S "$state/munge.socket"
start slurmctld -D
start slurmd -D
await node_is_idle
"$@" 9<&-
