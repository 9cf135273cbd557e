"""Images and SVG, and the pictures inside other files."""
