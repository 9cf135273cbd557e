"""The back ends of a deployed stack: S3, DynamoDB and SQS."""
