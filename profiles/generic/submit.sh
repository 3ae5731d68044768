#!/bin/sh
# submit.sh JOBSCRIPT: turns the job's resources into a qsub or bsub line, and prints the job's id.
exec "${VARIMAP_PYTHON:?is set by the workflow}" -P -m varimap.measure.submitting "$1"
