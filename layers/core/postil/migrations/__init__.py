"""Moves what earlier formats stored to where it now lies. `catalog/migrations.py` has the list."""
