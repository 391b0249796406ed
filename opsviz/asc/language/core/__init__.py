"""Names that pyasc keeps under `asc.language.core`, and not in `asc` itself."""
