#!/bin/bash
# Unmodified programs behave as they do untraced, and each run leaves one trace that Perfetto loads.
# shellcheck source=tests/system/processes/lib.sh
source "$(dirname "$0")/lib.sh"

need git make xz python3 redis-server redis-benchmark redis-cli
need_perfetto

# assert_processes NAME PROGRAM...: Perfetto loads the trace cleanly, and finds those in it.
assert_processes() {
    local names program
    names=$(sql "$1.fxt" "select distinct name from process")
    for program in "${@:2}"; do assert_match "processes in $1.fxt" "$program" "$names"; done
}

seq 200000 >numbers
# shellcheck disable=SC2016 # for the inner shell
assert_succeeds bash.fxt bash -c 'set -o pipefail; sort -r numbers | uniq | (head -n 3; cat >/dev/null) |
    while read -r n; do echo "$(expr "$n" + 1)"; done; diff <(echo a) <(echo a)'
assert_processes bash bash sort uniq expr diff

assert_succeeds xz.fxt sh -c 'xz -1 -T2 --block-size=256k <numbers | xz -d | cksum'
assert_processes xz xz

assert_succeeds git.fxt sh -ec 'rm -rf repository; git init -q repository; cd repository; cp ../numbers .
    git add .; git -c user.name=test -c user.email=test@localhost commit -qm first
    git gc -q; git rev-parse HEAD^{tree}'
assert_processes git git

cat >pool.py <<'END'
import concurrent.futures, multiprocessing, subprocess

if __name__ == "__main__":
    with concurrent.futures.ThreadPoolExecutor(4) as threads:
        print(list(threads.map(lambda n: subprocess.check_output(["expr", str(n)]), range(1, 9))))
    for method in "fork", "spawn":
        pool = multiprocessing.get_context(method).Pool(2)
        print(sum(pool.map(abs, range(-100, 0))))
        pool.close()
        pool.join()
END
assert_succeeds python.fxt "$(python3 -c 'import sys; print(sys.executable)')" pool.py
assert_processes python python expr

# A part of this project.
cat >Makefile <<END
VPATH = $SOURCE_DIR/protocol
CFLAGS = -D_GNU_SOURCE -I$SOURCE_DIR
part.a: words.o categories.o quantity.o rendezvous.o
	ar rcD \$@ \$^
END
assert_succeeds make.fxt env -u MAKEFLAGS -u MAKELEVEL CCACHE_DISABLE=1 sh -c 'make -sB -j2 CC=gcc && cksum part.a'
assert_processes make make cc1 as ar

redis() {
    redis-cli -p "$port" "$@" 2>/dev/null
}

answers() {
    [[ $(redis "${@:2}") == *$1* ]]
}

port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
launch redis.fxt redis-server --bind 127.0.0.1 --port "$port" --save "" --dir "$PWD" >redis.log &
server=$!
wait_until answers "dir"$'\n'"$PWD" config get dir
redis-benchmark -p "$port" -n 2000 -c 4 -t incr -q >/dev/null
assert_equal "reply to BGSAVE" "Background saving started" "$(redis bgsave)"
redis-benchmark -p "$port" -n 2000 -c 4 -t incr -q >/dev/null
wait_until grep -q "Background saving terminated with success" redis.log
assert_equal "the counter" 4000 "$(redis get counter:__rand_int__)"
redis shutdown nosave
wait "$server"
assert_equal "arrows from the server's fork" 1 "$(sql redis.fxt "select count(*) from flow
    join slice on slice.id = slice_out where name = 'fork'")"
