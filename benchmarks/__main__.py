"""Run every benchmark, each in its own process: `uv run --group peers python -m benchmarks`."""

import subprocess
import sys

MODULE_NAMES = (
    "ranking",
    "scale",
    "execution_plan",
    "page",
    "reading",
    "sources",
    "groups",
    "findings",
    "shift",
    "relevance",
    "tree",
    "tree_accuracy",
    "formula",
    "features",
    "load",
    "cluster",
)

failed_names = []
for name in MODULE_NAMES:
    print(f"\n=== {name} ===", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
        failed_names.append(name)
sys.exit(f"Failed: {', '.join(failed_names)}" if failed_names else 0)
