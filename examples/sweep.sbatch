#!/bin/bash
# One shard of a sweep for each task of a job array. The arguments go to `cdca sweep`:
#
#     sbatch --array=1-8 sweep.sbatch grid.toml --out results
#
# The array must count in steps of 1. Submit the same line again to finish what a time limit cut short.
#SBATCH --job-name=cdca
#SBATCH --cpus-per-task=1
#SBATCH --mem-per-cpu=1G
#SBATCH --time=04:00:00
#SBATCH --output=cdca-%A-%a.log
set -euo pipefail

: "${SLURM_ARRAY_TASK_ID:?submit this script with --array=1-N}"
if ((SLURM_ARRAY_TASK_MAX - SLURM_ARRAY_TASK_MIN + 1 != SLURM_ARRAY_TASK_COUNT)); then
    echo "error: the array has gaps; submit it as --array=1-N" >&2
    exit 2
fi
shard=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN + 1))

export RAYON_NUM_THREADS=$SLURM_CPUS_PER_TASK
exec "${CDCA:-cdca}" sweep "$@" --shard "$shard/$SLURM_ARRAY_TASK_COUNT"
