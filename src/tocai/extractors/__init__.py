"""One decoding pass makes feature arrays; pure functions turn them into segments."""
