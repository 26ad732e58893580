#!/usr/bin/env bash
# Try the oldest versions that pyproject.toml allows: tests/oldest.sh PYTHON [PYTEST ARGUMENTS]
# It needs uv. PYTHON belongs to a throwaway environment with the oldest Python and torch, as from
#   micromamba create -p oldest -c conda-forge python=3.11 'pytorch=2.6.0=cpu_generic*'
set -euo pipefail
python=$("$1" -c 'import sys; print(sys.executable)')
shift
cd "$(dirname "$0")/.."
pins=$(mktemp)
trap 'rm -f "$pins"' EXIT

# PyPI's torch is a CUDA build of several gigabytes, so the one that is there stays.
uv pip compile -q pyproject.toml --python "$python" --resolution lowest-direct --no-annotate |
  grep -Ev '^(torch|triton|nvidia)' >"$pins"
uv pip install -q --python "$python" --no-deps -r "$pins" --reinstall-package tree-workbench .
uv pip install -q --python "$python" -c "$pins" hypothesis nbclient playwright pytest
"$python" -P -m workbench check
"$python" -m pytest "$@"
