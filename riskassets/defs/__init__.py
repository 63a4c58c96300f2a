"""The Dagster side: assets, checks, resources, jobs and automation. The work itself is in `riskassets.steps`."""
