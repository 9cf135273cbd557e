"""OCR by PaddlePaddle's PP-OCRv6 on ONNX Runtime: one model finds the lines of text, and another reads them."""
