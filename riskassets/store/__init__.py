"""What a warehouse folder holds: schemas, Parquet shards, quality checks and the published DuckDB file."""
