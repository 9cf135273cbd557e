"""Deployment, and the tooling that runs the hosted stack on loopback. None of it is in the package."""
