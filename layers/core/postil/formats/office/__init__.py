"""Office Open XML, read from the XML itself.

The usual libraries refuse Strict files, hold whole parts in memory, and pass over text boxes, content controls,
tracked insertions and SmartArt.
"""
