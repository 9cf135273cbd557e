"""One reader per format. `postil.documents.formats` registers them."""
