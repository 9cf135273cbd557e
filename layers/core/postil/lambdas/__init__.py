"""Postil on AWS Lambda: turns events into calls of the library. Needs the `aws` extra."""
