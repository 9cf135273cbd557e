"""What the viewer needs beyond the operations: pages to show, whole indexes, and annotations in place."""
