"""The OpenContracts corpus ZIP."""
