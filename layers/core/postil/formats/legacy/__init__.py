"""Office's older formats, RTF, OpenDocument and EPUB, which the anydoc library parses."""
