"""The Blobs, Records, Queue and Links ports, and their back ends."""
