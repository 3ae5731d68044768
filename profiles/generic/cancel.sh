#!/bin/sh
# cancel.sh JOB...
if command -v bkill >/dev/null; then exec bkill "$@"; fi
exec qdel "$@"
