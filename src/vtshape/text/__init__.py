"""French text to words, phones and durations."""
