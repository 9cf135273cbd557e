"""What the `make` targets do around the SAM CLI."""
