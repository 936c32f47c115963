"""The protocols by which other libraries take tensors: NumPy's dispatch, DLPack and pickle."""
