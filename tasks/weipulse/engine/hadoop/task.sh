# Starts one task in a YARN container, under bash.
# The submitter sets `assignment`, `pythons`, `python_options` and `failures` above this text.

# Hadoop waits for this connection without end, and kills the container once it closes. Holding it
# here lets any failure be reported, even that of a Python that is missing or has crashed.
exec 3<>"/dev/tcp/127.0.0.1/$(printenv mapreduce.pipes.command.port)"

# A Python that starts through /bin/sh loses variables with dots in their names.
export PIPES_SECRET_FILE=$(printenv hadoop.pipes.shared.secret.location)

# Without Kerberos, a new JVM would log in as the NodeManager's user. YARN names the job's in USER.
export HADOOP_USER_NAME=$USER

run_task() {
    # numba uses a cache only in a folder that it can write to.
    mkdir code && tar -xf code.tar -C code || return
    export PYTHONPATH="$PWD/code:$PWD/packages" PYTHONDONTWRITEBYTECODE=1 PYTHONUTF8=1
    export NUMBA_CACHE_DIR= LIBHDFS_OPTS="-Xmx128m -XX:+UseSerialGC"
    # A container is given one core.
    export POLARS_MAX_THREADS=1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 RAYON_NUM_THREADS=1
    for python in "${pythons[@]}"; do
        if command -v "$python" >/dev/null; then
            "$python" "${python_options[@]}" -m weipulse.engine.hadoop.worker <<<"$assignment"
            return
        fi
    done
    printf '{"bad_input": false, "message": "%s"}' "A worker has no Python for the job. \
Install it there, or name it in the hadoop.python setting." >verdict.json
    echo "None of these is on $HOSTNAME: ${pythons[*]}" >&2
    return 127
}

run_task 2>python.err
status=$?
cat python.err >&2
if ((status != 0)); then
    {
        cat verdict.json 2>/dev/null
        echo
        tail -c 20000 python.err
        echo "The task's Python ended with status $status."
        ((status == 137)) && echo "It was killed. Is hadoop.container_memory_mb too low?"
    } | "$JAVA_HOME/bin/java" -Xmx128m -XX:TieredStopAtLevel=1 -cp "$HADOOP_CONF_DIR:$CLASSPATH" \
        org.apache.hadoop.fs.FsShell -put - "$failures/$CONTAINER_ID"
fi
exit $status
