"""Bytes in, blocks out. Nothing here knows about storage.

The pipeline calls, in order: `detection.detect`, then from `steps`: `inspect`, `extract` for each part, `recognise`
for each scan, `assemble`; then `chunking.split`. Each call may run in a different process.
"""
