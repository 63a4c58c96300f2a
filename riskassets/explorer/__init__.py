"""The web explorer. It reads the published DuckDB file and nothing else."""
