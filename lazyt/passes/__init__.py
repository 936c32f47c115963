"""Internal: the steps from a recorded graph to scheduled loops. `pipeline` lists them."""
