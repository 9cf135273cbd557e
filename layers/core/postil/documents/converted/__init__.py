"""What the readers share that have the anydoc library parse their files."""
