"""Reads a file the way the pipeline does, without a store."""

from dataclasses import replace

from postil.catalog.contents import Packed
from postil.formats import steps
from postil.formats.detection import detect
from postil.settings import Settings
from postil.text.model import Original, Part


def read(path, force_ocr=False, **settings):
    """The file's Assembly."""
    original = Original(path, path.name, Settings(**settings), force_ocr)
    format_name = detect(path, path.name)
    plan = steps.inspect(format_name, original)
    parts = [steps.extract(format_name, original, plan.pages(part)) for part in range(plan.part_count)]
    pictures = {name: data for part in parts for name, data in part.pictures.items()}
    scans = {}
    for scan in (scan for part in parts for scan in part.scans):
        if scan.id not in scans:
            scans[scan.id] = steps.recognise(
                format_name, original, scan, pictures[scan.id] if scan.is_picture else None
            )
    stored = {name: _through_a_store(part) for name, part in scans.items()}
    return steps.assemble(format_name, original, list(map(_through_a_store, parts)), stored)


def _through_a_store(part):
    packed = Packed(Part)
    return packed.unpack(packed.pack(replace(part, pictures={}, words={})))
