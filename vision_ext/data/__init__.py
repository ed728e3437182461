"""Image domains, read as their publishers or their owners keep them."""
