"""What each command does. `cli.py` imports these only when they run, so that `--help` is instant."""
