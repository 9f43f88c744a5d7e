#!/bin/sh
# The library exports the functions of exports.txt and nothing else, and the headers declare just those.
# Usage, from the repository's root: exports.sh LIBRARY
set -eu
export LC_ALL=C

nm -D --defined-only "$1" | awk '$2 != "A" {print $3}' | sed 's/@@HIPDNN_BACKEND_0$//' | sort |
  diff tests/hipdnn/exports.txt -
grep -Eoh '\bhip(dnn|fuse)[A-Z][A-Za-z_]*\(' include/hipfuse.h include/hipdnn/backend/hipdnn_backend.h |
  tr -d '(' | sort | diff tests/hipdnn/exports.txt -
