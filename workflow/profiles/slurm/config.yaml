executor: slurm
jobs: 100
retries: 2  # each with twice the memory and run time
latency-wait: 60
rerun-incomplete: true
set-threads:
  rank_genes: 4
  rank_sets: 4
