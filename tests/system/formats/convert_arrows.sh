#!/bin/bash
# Perfetto sees the same slices, arrows, counters and states after a trace has been through CTF or
# trace.dat, and in its JSON. SEEDS chooses other random traces.
# shellcheck source=tests/system/formats/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/perfetto/lib.sh
source "$SOURCE_DIR/tests/perfetto/lib.sh"
need python3
need_perfetto
need_reader ctf
need_reader dat

record_arrows recorded.fxt
names=(recorded)
for seed in ${SEEDS:-1 2}; do
    random_trace faulty.fxt "$seed"
    fxtprof cut faulty.fxt --budget all -o "random-$seed.fxt" 2>/dev/null
    names+=("random-$seed")
done

for name in "${names[@]}"; do
    for format in ctf dat json; do fxtprof convert "$name.fxt" -o "$name.$format" 2>/dev/null; done
    for format in ctf dat; do
        fxtprof convert "$name.$format" -o "$name.$format.fxt"
        fxtprof check "$name.$format.fxt" >verdict || fail "$(<verdict)"
    done
done
views recorded*.{fxt,json} random*.{fxt,json}

for arrow in 'pthread_create thread start' 'thread end pthread_join' 'fork ' 'sem_post sem_wait' \
    'pthread_mutex_unlock pthread_mutex_lock' 'post_job take_job' 'take_job done'; do
    assert_match "the recorded arrows" "$arrow" "$(rows_of arrow recorded.fxt | cut -f3,7 --output-delimiter=' ')"
done
for name in "${names[@]}"; do
    assert_equal "problems in $name" "" "$(rows_of problem "$name.fxt")"
    assert_between "arrows in $name" 15 1000 "$(rows_of arrow "$name.fxt" | wc -l)"
    for copy in "$name".{ctf.fxt,dat.fxt}; do
        assert_equal "what Perfetto sees in $copy" "$(<"$name.fxt.rows")" "$(<"$copy.rows")"
    done
    # In ftrace's text, a thread that has been woken is runnable.
    assert_equal "what Perfetto sees in $name.json" "$(sed 's/\tW\t/\tR\t/' "$name.fxt.rows" | LC_ALL=C sort)" \
        "$(<"$name.json.rows")"
done
