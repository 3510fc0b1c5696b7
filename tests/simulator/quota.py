"""Fabric's limit on calls, over a sliding minute."""

import math
from collections import defaultdict, deque


class Quota:
    def __init__(self):
        # A bucket not listed has no limit.
        self.per_minute = {"platform": 200, "operations": 200, "sql": 20}
        self._admitted = defaultdict(deque)

    def lift(self):
        self.per_minute.clear()

    def admit(self, tenant_id, bucket, now):
        """Counts the call and returns 0, or returns the whole seconds until there is room."""
        admitted = self._admitted[tenant_id, bucket]
        while admitted and admitted[0] <= now - 60:
            admitted.popleft()
        if len(admitted) >= self.per_minute.get(bucket, math.inf):
            return math.ceil(admitted[0] + 60 - now) if admitted else 60
        admitted.append(now)
        return 0
