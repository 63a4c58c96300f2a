"""What each asset does, as plain functions of a warehouse."""
