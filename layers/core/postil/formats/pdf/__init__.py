"""What a PDF page holds, as PDFium reports it: text, drawings, pictures and form values."""
