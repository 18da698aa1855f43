# shellcheck shell=bash
# What the hooks add to a read or a write, and how much of the threads' time the reports explain.
build transfers transfers.c

# hooks_add WHAT DEPTH
hooks_add() {
    local round native hooked added=()
    for ((round = 0; round < ROUNDS; round++)); do
        clear_output
        native=$(./transfers-native 1000000 "$2")
        hooked=$(traced FXTPROF_QUIET=1 ./transfers-native 1000000 "$2")
        added+=("$(awk "BEGIN { printf \"%.0f\", $hooked - $native }")")
    done
    verdict "$1" "$(median "${added[@]}")" '<=' 100 ns "$(spread "${added[@]}")native $native ns"
}

# Four frames lie outside the workload's own.
hooks_add 'added to a read or a write, 8 frames deep' 4
hooks_add 'the same, 40 frames deep' 36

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
