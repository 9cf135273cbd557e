"""OCR by the Tesseract program, for the languages that PP-OCR lacks."""
