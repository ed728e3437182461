"""The speech task: tokens, CTC, decoding, and the Recogniser that users load."""
