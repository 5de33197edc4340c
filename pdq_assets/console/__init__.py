"""The web console and the API: a front door, with no logic of its own."""
