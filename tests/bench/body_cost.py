"""Does a body ten times the size cost ten times as much, or a hundred?"""

import json
import time

from bench.rig import print_table, running_service
from simulator import Simulator

TRIES = 40
RATIO_MAX = 30


def names(count, width=8):
    return [f"t{number:0{width}}" for number in range(count)]


def with_members(**members):
    """Its last label is refused, so that all of it is read and no job runs beside the clock."""
    body = {"workspace": "w", "lakehouse": "l", **members, "labels": {"last": 0}}
    return json.dumps(body, separators=(",", ":")).encode()


def spellings(count):
    return {f"{number:012b}item".replace("0", "-").replace("1", "_"): "" for number in range(count)}


SHAPES = {
    "a list of tables": lambda scale: with_members(tables=names(100 * scale, 120)),
    "tables as text": lambda scale: with_members(tables=",".join(names(100 * scale, 120))),
    "targets with tables": lambda scale: with_members(
        targets=[{"tables": names(200)}] * 10 * scale
    ),
    "one member, spelled many ways": lambda scale: with_members(**spellings(1000 * scale)),
    "many members": lambda scale: with_members(datasets=dict.fromkeys(names(1500 * scale), 0)),
    "dense numbers": lambda scale: with_members(datasets=[0] * 12000 * scale),
    "escapes, in UTF-16": lambda scale: (
        with_members(datasets="é" * 2000 * scale).decode().encode("utf-16")
    ),
}


def cost_ms(service, body):
    """The best of several tries, which leaves out what else the machine was doing."""
    times = []
    for _ in range(TRIES):
        began = time.perf_counter()
        reply = service.post("/sync", body)
        times.append(time.perf_counter() - began)
        assert reply.json["error"]["message"].startswith("labels"), reply
    return 1000 * min(times)


def main():
    rows, ratios = [], []
    with Simulator() as sim, running_service(sim) as service:
        for name, make in SHAPES.items():
            small, large = make(1), make(10)
            small_ms, large_ms = cost_ms(service, small), cost_ms(service, large)
            ratios.append(large_ms / small_ms)
            costs = f"{small_ms:.2f} ms", f"{large_ms:.2f} ms", f"{ratios[-1]:.1f}"
            rows.append((name, f"{len(small) // 1024} KiB", *costs))
    print_table(
        "Reading a body, and one ten times its size:",
        ["Shape", "Size", "Time", "At ten times the size", "Ratio"],
        rows,
    )
    assert max(ratios) < RATIO_MAX, "the cost grows faster than the body"


if __name__ == "__main__":
    main()
