"""Times the host's features through serve, acp and the terminal commands. Needs Linux."""

import argparse
import os
import shutil
import sys
import traceback
from itertools import product
from queue import Empty

from race.table import Table

from .cases import CASES
from .clients import CLIENTS
from .inputs import scratch


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench wide", description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=list(CASES), default=list(CASES))
    parser.add_argument("--interfaces", nargs="+", choices=list(CLIENTS), default=list(CLIENTS))
    parser.add_argument("--runs", type=int, default=3, help="each cell is the median of these")
    args = parser.parse_args()

    table, failures = Table(args.interfaces), 0
    for name in args.cases:
        case = CASES[name]
        for size, _, interface in product(case.sizes, range(args.runs), args.interfaces):
            label = f"{name}, {size}" if isinstance(size, str) else f"{name}, {size:,} {case.unit}"
            home = scratch()
            try:
                metrics = case.measure(CLIENTS[interface], home, size)
            except (AssertionError, Empty):
                failures += 1
                print(f"FAILED {label}, {interface}", traceback.format_exc(), file=sys.stderr)
            else:
                table.add(interface, label, metrics)
                print(label, interface, *(f"{v:.1f}" for v in metrics.values()), file=sys.stderr)
            shutil.rmtree(home)

    load = f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores"
    print(table.render(), "", f"Medians of {args.runs}; {failures} failed; {load}.", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
