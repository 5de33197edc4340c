"""The metadata API."""
