"""The keys of ra_split_r."""

PLAIN_KEY = 50000000
FUSED_KEYS = {1: 51000000, 2: 52000000}
