"""Web pages: what a reader would see in them, without running or fetching anything."""
