"""Times proto-dist-ml on the folds in a file. It runs in the peer's own interpreter."""

import json
import sys
import time

import numpy as np
from proto_dist_ml.rglvq import RGLVQ

with np.load(sys.argv[1]) as stored:
    D, y, folds = stored["D"].astype(np.float64), stored["y"], stored["folds"]
results = []
for fold in range(int(sys.argv[2])):
    train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
    among = D[np.ix_(train, train)]
    start = time.process_time()
    model = RGLVQ(3).fit(among, y[train], is_squared=True)
    seconds = time.process_time() - start
    predicted = model.predict(D[np.ix_(test, train)], is_squared=True)
    results.append([seconds, float(np.mean(predicted == y[test]))])
print(json.dumps(results))
