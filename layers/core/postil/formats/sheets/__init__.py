"""Workbooks and CSV: their readers, and how a sheet's rows become tables."""
