# shellcheck shell=bash
# What the hooks add to a read or a write, and how much of the threads' time the reports explain.
build transfers transfers.c

# added_ns DEPTH: the median of what tracing adds to a call from so deep a stack.
added_ns() {
    local round native hooked differences=()
    for ((round = 0; round < ROUNDS; round++)); do
        clear_output
        native=$(./transfers-native 1000000 "$1")
        hooked=$(traced FXTPROF_QUIET=1 ./transfers-native 1000000 "$1")
        differences+=("$(awk "BEGIN { printf \"%.0f\", $hooked - $native }")")
    done
    median "${differences[@]}"
}

verdict 'added to a read or a write, 8 frames deep' "$(added_ns 4)" '<=' 100 ns
verdict 'the same, 40 frames deep' "$(added_ns 36)" '<=' 100 ns

# explained WHAT: in out/trace.fxt, the share that is running, runnable or in a known wait.
explained() {
    verdict "$1: time that is explained" "$(fxtprof report out/trace.fxt --by thread --format json | jq '.rows |
        (map(.running_ns + .runnable_ns + .lock_ns + .io_ns + .idle_ns) | add) /
        (map(.running_ns + .runnable_ns + .waiting_ns) | add) * 1000 | floor / 10')" '>=' 95 %
}

rustc -O -g --edition 2021 -o pipeline "$SOURCE_DIR/bench/workloads/pipeline.rs"
clear_output
traced FXTPROF_QUIET=1 ./pipeline 20000
explained 'a threaded Rust program'

clear_output
traced FXTPROF_QUIET=1 redis-server --port 0 --unixsocket redis.sock --dir out --appendonly yes --save '' >run.log &
timeout 10 sh -c 'until redis-cli -s out/redis.sock ping >/dev/null 2>&1; do sleep 0.05; done'
redis-benchmark -s out/redis.sock -q -n 100000 -t set,get,lpush >run.log
redis-cli -s out/redis.sock shutdown nosave
wait $!
explained 'redis under load'
