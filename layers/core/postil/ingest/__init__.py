"""The pipeline that takes a file from added to ready."""
