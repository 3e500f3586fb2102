"""An adapter for logistic items that takes Q as 1 − P, and so loses its tail."""

import json
import math
import sys

for line in sys.stdin:
    request = json.loads(line)
    (item,), answer = request["items"], {"id": request["id"], "unsupported": True}
    if item["model"].endswith("PL"):
        z = item["D"] * item["a"] * (request["theta"] - item["b"])
        p = item["c"] + (item["d"] - item["c"]) * math.exp(min(z, 0)) / (1 + math.exp(-abs(z)))
        answer = {"id": request["id"], "value": p if request["category"] else 1 - p}
    print(json.dumps(answer), flush=True)
