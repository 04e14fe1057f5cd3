"""Runs the benchmarks and prints Markdown tables.

    python -m benchmarks                     everything
    python -m benchmarks forecast predict    those modules
    python -m benchmarks --only LOF          the jobs whose name holds this text

Each job runs in a process of its own, on fresh data, so that its peak memory is its own.
"""

import argparse
import importlib
import json
import pkgutil
import secrets
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import print_row

_KINDS = ("COMPARISONS", "WORKLOADS")
_HEADERS = {
    "COMPARISONS": ["Job", "Peer", "Ours", "Peer's", "Ratio", "Goal", "Peak MB", "Answers"],
    "WORKLOADS": ["Function or tool", "Usual size", "Ten times", "Growth", "Peak MB"],
}


def _jobs(modules: list[str], kind: str, only: str) -> list[tuple[str, int, str]]:
    found = []
    for module in modules:
        for index, job in enumerate(getattr(importlib.import_module(f"benchmarks.{module}"), kind, ())):
            name = getattr(job, "job", None) or job.name
            if only.casefold() in name.casefold():
                found.append((module, index, name))
    return found


def main() -> int:
    here = Path(__file__).parent
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("modules", nargs="*")
    parser.add_argument("--only", default="")
    parser.add_argument("--table", choices=[kind.lower() for kind in _KINDS])
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    options = parser.parse_args()
    everything = [module.name for module in pkgutil.iter_modules([str(here)]) if module.name != "__main__"]
    print(f"Seed {options.seed}")
    failures = 0
    for kind in _KINDS:
        if options.table not in (None, kind.lower()):
            continue
        print()
        print_row(_HEADERS[kind])
        print_row(["---"] * len(_HEADERS[kind]))
        for module, index, name in _jobs(options.modules or everything, kind, options.only):
            command = [
                sys.executable,
                "-m",
                "benchmarks.measure",
                module,
                kind,
                str(index),
                str(options.seed),
            ]
            done = subprocess.run(command, cwd=here.parent, capture_output=True, text=True)
            if done.returncode:
                failures += 1
                print(done.stderr, file=sys.stderr)
            print_row([name, *(["failed"] if done.returncode else json.loads(done.stdout.splitlines()[-1]))])
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
