"""`speechada adapt`: from two corpora to one model and a plain answer."""
