"""One folder a notebook: its explorers, exercises and helpers."""
