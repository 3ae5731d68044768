#!/bin/sh
# A stand-in for PBS Professional, Torque or LSF ($MOCK_KIND) that really runs its jobs.
# Link it under each command's name. State is in $MOCK_STATE: JOB.args, and JOB.exit once it ends.
cd_state() { cd "$MOCK_STATE" || exit; }
for last; do :; done
job=${last%.server}

case ${0##*/}:$1 in
  qsub:--version)
    if [ "$MOCK_KIND" = pbs ]; then echo "pbs_version = 23.06"; else echo "Version: 6.1.3"; fi ;;
  qsub:* | bsub:*)
    job=$$ files=$MOCK_STATE/$$
    printf '%s\n' "$@" > "$files.args"
    cat > "$files.sh"
    printf 'a\na\nb\nb\n' > "$files.nodes"
    if [ "$MOCK_KIND" = lsf ]; then
      export LSB_JOBID=$job LSB_MCPU_HOSTS="a 2 b 2"
      printf 'Using the default project.\nJob <%s> is submitted to queue <normal>.\n' $job
    else
      export PBS_JOBID=$job.server PBS_NODEFILE=$files.nodes
      echo "$PBS_JOBID"
    fi
    (cd /; sh "$files.sh"; echo $? > "$files.draft"; mv "$files.draft" "$files.exit") \
      > "$files.log" 2>&1 < /dev/null & ;;
  qdel:* | bkill:*) cd_state; echo "$@" > cancelled ;;
  bjobs:*)
    cd_state
    if [ -e down ]; then echo "LSF is down. Please wait ..." >&2; exit 255
    elif [ ! -e "$job.args" ]; then echo "Job <$job> is not found" >&2
    elif [ ! -e "$job.exit" ]; then echo RUN
    elif [ "$(cat "$job.exit")" = 0 ]; then echo DONE
    else echo EXIT; fi ;;
  qstat:*)
    cd_state
    if [ -e down ]; then echo "qstat: cannot connect to server" >&2; exit 1
    elif [ ! -e "$job.args" ]; then echo "qstat: Unknown Job Id $last" >&2; exit 153
    elif [ ! -e "$job.exit" ]; then printf 'Job Id: %s\n    job_state = R\n' "$last"
    elif [ "$MOCK_KIND" = torque ]; then
      printf 'Job Id: %s\n    job_state = C\n    exit_status = %s\n' "$last" "$(cat "$job.exit")"
    elif [ "$1" = -x ]; then
      printf 'Job Id: %s\n    job_state = F\n    Exit_status = %s\n' "$last" "$(cat "$job.exit")"
    else echo "qstat: $last Job has finished, use -x or -H" >&2; exit 35; fi ;;
esac
