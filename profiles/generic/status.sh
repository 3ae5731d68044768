#!/bin/sh
# status.sh JOB: prints running, success or failed.
# A job that the scheduler has forgotten is a success here: Snakemake then looks for its output.
# Any answer not known to be final, such as that of a server that is down, means running.
if command -v bjobs >/dev/null; then
  case $(bjobs -noheader -o stat "$1" 2>&1) in
    *DONE* | *"is not found"*) echo success ;;
    *EXIT* | *ZOMBI*) echo failed ;;
    *) echo running ;;
  esac
  exit 0
fi

answer=$(qstat -f "$1" 2>&1)
case $answer in
  *"Job has finished"*) answer=$(qstat -x -f "$1" 2>&1) ;;  # to Torque, -x would mean XML
esac
field() { printf '%s\n' "$answer" | sed -n "s/^ *$1 = //p"; }
case $(field job_state) in
  F | C) if [ "$(field '[Ee]xit_status')" = 0 ]; then echo success; else echo failed; fi ;;
  *) case $answer in *"Unknown Job Id"*) echo success ;; *) echo running ;; esac ;;
esac
