"""What pyasc accepts, and what it means by it. Nothing here knows a chip."""
