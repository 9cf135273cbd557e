"""Measurements of speed, memory and relevance. Each module runs alone: python -m benchmarks.NAME"""
