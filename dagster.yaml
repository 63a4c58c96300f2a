# `dagster dev` reads this from the checkout. With DAGSTER_HOME set, copy it there.
telemetry:
  enabled: false

# A year's run uses every core and up to 4 GB, so a backfill takes its years one after another.
concurrency:
  runs:
    max_concurrent_runs: 1

# Frees the queue when a run's process has died.
run_monitoring:
  enabled: true
