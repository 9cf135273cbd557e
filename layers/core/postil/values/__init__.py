"""Turns text into numbers, quantities, durations and dates, for all who ask."""
