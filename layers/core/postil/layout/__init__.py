"""Finds the structure in words that have only a place on a page, whether a PDF's text layer or OCR gave them.

`page.lay_out` makes the blocks of one page. `document.finish` then settles what needs all pages.
"""
