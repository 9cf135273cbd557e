"""Finds a page's tables, and reads their cells.

`ruled.take_tables` takes those that lines draw, before the page is cut into columns of text. `aligned.split` finds
those that only their alignment shows, in each column. Both ask `detection` whether what they built is a table.
`misreading` names the pages whose tables deserve a warning.

A distance whose name ends in `_EMS` is a multiple of the type size. Other distances are in points.
"""
