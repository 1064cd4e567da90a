"""`penstock serve` and its clients."""
