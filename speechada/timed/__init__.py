"""Text with times: the records, and one reader and writer for each file format."""
