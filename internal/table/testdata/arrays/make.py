"""Write the binary files of curves_test.go: three runs of v = k x² at x = 0, 1, 2, 3."""

import numpy as np
import pandas as pd

k, x = np.arange(1, 4), np.arange(4.0)
v = np.outer(k, x**2)
np.save("fortran.npy", np.asfortranarray(v.astype(">f4")))
np.savez_compressed("runs.npz", k=k, x=x, v=v.T, note="text")
np.savez("design.npz", k=k)
rows = [(run, "v", at, v[run, j]) for run in range(3) for j, at in enumerate(x)]
long = pd.DataFrame([*rows, (0, "v", 4, None)], columns=["run", "group", "x", "value"])
long.to_parquet("long.parquet", row_group_size=7)
