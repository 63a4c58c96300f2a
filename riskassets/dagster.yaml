# `dagster dev` reads this from the checkout. Elsewhere: riskassets dagster-config > $DAGSTER_HOME/dagster.yaml
telemetry:
  enabled: false

# A year's run uses every core and up to 4 GB, so a backfill takes its years one after another.
concurrency:
  runs:
    max_concurrent_runs: 1

# Frees the queue of a run that never started, or that a restart of the machine left open.
run_monitoring:
  enabled: true
  max_runtime_seconds: 72000
