"""Internal: tensors, the storages they alias, and the limits on laziness."""
