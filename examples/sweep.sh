#!/usr/bin/env bash
# How high a heap stands at each friction, as CSV. It needs GNU parallel and jq, and takes the
# frictions as arguments. Each run has one thread, and as many go at once as there are cores.
#
# Over other machines, which need only `trundle` on their path:
#     PARALLEL='--sshlogin first,second' examples/sweep.sh
# Under Slurm, in an allocation, with a task for each run:
#     TRUNDLE='srun --exact --ntasks 1 trundle' PARALLEL="--jobs $SLURM_NTASKS" examples/sweep.sh
set -euo pipefail
(($#)) || set -- 0.1 0.2 0.3 0.4 0.6 0.8

echo friction,height,escaped
parallel --keep-order --halt now,fail=1 \
    "${TRUNDLE:-trundle} run heap --balls ${BALLS:-2000} --time ${TIME:-8} --backend cpu --threads 1 --json" \
    --set material.default.friction={} ::: "$@" |
    jq --raw-output '"\(.center_of_mass[1]),\(.escaped)"' |
    paste -d, <(printf '%s\n' "$@") -
