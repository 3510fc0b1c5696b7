"""Serves the demo world until it is interrupted."""

import argparse
import shlex
import signal
from pathlib import Path

from . import Simulator, demo

WRITE_EVERY_SECONDS = 20
STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}


def main():
    parser = argparse.ArgumentParser(prog="python3 -m simulator", description=__doc__)
    parser.add_argument("--port", type=int, default=0, help="default: any free port")
    parser.add_argument("--env-file", type=Path, help="write the variables here, not to stdout")
    options = parser.parse_args()

    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    with Simulator(options.port) as simulator:
        busy_tables = demo.build(simulator)
        variables = {**simulator.environment(), **demo.IDS, "SIMULATOR_URL": simulator.url}
        announce(variables, options.env_file)
        while not signal.sigtimedwait(STOP_SIGNALS, WRITE_EVERY_SECONDS):
            for table in busy_tables:
                table.write()


def announce(variables, path):
    """The file appears whole, so that a script can wait for it and then source it."""
    text = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())
    if path:
        draft = path.with_name(path.name + ".draft")
        draft.write_text(text)
        draft.replace(path)
    else:
        print(text, end="", flush=True)


if __name__ == "__main__":
    main()
