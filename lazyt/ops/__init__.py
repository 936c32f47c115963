"""The API, a file per family: check the arguments, record the nodes."""
