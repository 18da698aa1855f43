#!/bin/bash
# Large programs give the same results under -P auto, muted and not. It takes many minutes, so only
# `make large-programs` runs it.
# shellcheck source=tests/system/patch/lib.sh
source "$(dirname "$0")/lib.sh"
need sqlite3 xz git clang redis-server redis-benchmark redis-cli
PYTHON=/usr/bin/python3
$PYTHON -c 'import test.test_json' || skip package "CPython's tests are not installed"

# same NAME FUNCTION: it runs one program, with the words that it is given before it.
same() {
    local expected actual mute
    expected=$("$2")
    for mute in auto off; do
        actual=$("$2" env FXTPROF_MUTE=$mute fxtprof record -o t.fxt -P auto -- 2>messages)
        assert_equal "$1 with MUTE=$mute ($(<messages))" "$expected" "$actual"
        wait_until test -s t.fxt
        # Some of CPython's tests run a static program, or clear the environment.
        fxtprof check t.fxt >check.out 2>&1 ||
            assert_equal "faults in the trace" "" "$(matching -vE 'were not traced|problems?: ' check.out)"
        fxtprof report t.fxt --format json | jq -r --arg name "$1, MUTE=$mute" \
            '.run | "\($name): \(.patched_functions) patched, \(.calls) calls"'
        assert_between "calls in $1" 1000 $((1 << 60)) "$(fxtprof report t.fxt --format json | jq .run.calls)"
        rm t.fxt
    done
}

run_sqlite() {
    rm -f test.db
    "$@" sqlite3 test.db "create table t(a integer primary key, b text, c real);
        with recursive n(i) as (select 1 union all select i + 1 from n where i < 200000)
        insert into t select i, printf('%x', i * 2654435761 % 1000003), sqrt(i) from n;
        create index by_b on t(b); delete from t where a % 7 = 0; vacuum;
        select count(*), sum(x.c), max(y.b) from t x join t y on x.b = y.b where x.b like '%a%';
        select json_group_array(b) from (select b, rank() over (order by c) from t limit 9);
        pragma integrity_check"
}

run_xz() {
    "$@" xz -3 -T2 --block-size=1M -c "$PYTHON" | cksum
}

run_git() {
    rm -rf repository
    git init -q repository
    cp -r "$SOURCE_DIR"/{docs,manager,planner} repository
    "$@" sh -ec 'cd repository; git add .; git -c user.name=test -c user.email=test@localhost commit -qm first
        sed -i s/the/THE/ docs/*; git diff --stat; git gc -q; git fsck; git grep -c static; git rev-parse HEAD^{tree}'
}

run_clang() {
    "$@" clang++ -std=c++17 -O2 -S -o - "$WORKLOADS/templates.cpp" | cksum
}

run_redis() {
    local port server
    port=$($PYTHON -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
    "$@" timeout 600 redis-server --bind 127.0.0.1 --port "$port" --save "" --dir "$PWD" \
        --enable-debug-command yes >redis.log &
    server=$!
    wait_until grep -q "Ready to accept" redis.log
    redis-benchmark -p "$port" -n 20000 -c 8 -P 4 -t set,get,incr,lpush,lrange_100,sadd,hset,zadd,mset -q >/dev/null
    redis-cli -p "$port" eval 'local n = 0 for i = 1, 1e5 do pcall(error) n = n + i % 7 end return n' 0
    redis-cli -p "$port" debug reload
    redis-cli -p "$port" get counter:__rand_int__
    redis-cli -p "$port" llen mylist
    redis-cli -p "$port" shutdown nosave
    wait "$server"
    rm redis.log dump.rdb
}

PYTHON_TESTS=(array asyncgen bigaddrspace binascii bisect builtin bytes bz2 call class cmath codecs collections
    compile complex contextlib coroutines csv ctypes dataclasses datetime decimal deque descr dict enum
    exceptions faulthandler float fork1 format fractions frame functools gc generators grammar hashlib
    heapq int io itertools json list long lzma marshal math memoryview mmap ordered_dict os pickle
    posix pyexpat queue random re select set signal sort statistics struct sys thread threading
    tuple types unicode weakref xml_etree zlib)

# A test that fails untraced must fail in the same way.
run_python() {
    "$@" $PYTHON -m test -j2 -v "${PYTHON_TESTS[@]/#/test_}" >python.log 2>&1 || (($? == 2))
    grep -E '^(Ran [0-9]+ tests?|OK|FAILED|(FAIL|ERROR): )' python.log | sed 's/ in [0-9.]*s$//' | sort
}

(($# > 0)) || set -- sqlite xz git clang redis python
for name; do same "$name" "run_$name"; done
