"""The LanceDB table: its rows, its queries and its upkeep."""
