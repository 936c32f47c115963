"""Internal: running plans, with their caches, buffers and threads."""
