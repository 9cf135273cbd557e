"""What the readers of EML and MSG share."""
