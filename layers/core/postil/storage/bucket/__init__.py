"""A whole store in one bucket: S3 or any server that speaks it, Azure Blob Storage, or Google Cloud Storage."""
