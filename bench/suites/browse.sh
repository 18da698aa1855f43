# shellcheck shell=bash
# How soon `browse` shows its first screen, and how soon it answers a key among 100,000 functions.
build_script

# typed TRACE SKIPPED [KEY...]: the times of all rounds, without the first few of each.
typed() {
    local round
    for ((round = 0; round < ROUNDS; round++)); do
        python3 "$SOURCE_DIR/bench/workloads/typist.py" "$1" "${@:3}" | tail -n +$(($2 + 1))
    done
}

clear_output
traced ./script 100 >run.log 2>&1
mapfile -t times < <(typed out/trace.fxt 0)
verdict "the first screen of $(quotient "$(stat -c %s out/trace.fxt)" 1000000 0) MB" \
    "$(median "${times[@]}")" '<=' 200 ms "$(spread "${times[@]}")"

awk 'BEGIN {
    print ".section .note.GNU-stack,\"\",%progbits\n.text\n.globl functions\nfunctions:"
    for (i = 0; i < 100000; i++)
        printf ".type handler_%d, %%function\n.size handler_%d, 16\nhandler_%d: .zero 16\n", i, i, i
}' >functions.s
"${CC:-cc}" -O2 -o many_functions "$SOURCE_DIR/bench/workloads/many_functions.c" functions.s
traced ./many_functions >run.log 2>&1
mapfile -t times < <(typed out/trace.fxt 0)
figure 'the first screen of 100,000 functions' "$(median "${times[@]}")" ms "$(spread "${times[@]}")"
# A screen is redrawn 60 times a second.
mapfile -t times < <(typed out/trace.fxt 1 j j f f f G b b k g | sort -n)
verdict 'the slowest key that scrolls them' "${times[-1]}" '<=' 16 ms "median $(median "${times[@]}")"
for action in 'sorting them:1:s' 'filtering them:2:/ 7' 'their callers:1:u' 'their tree:1:2'; do
    IFS=: read -r what skipped typing <<<"$action"
    # shellcheck disable=SC2086 # a list of keys
    mapfile -t times < <(typed out/trace.fxt "$skipped" $typing)
    figure "$what" "$(median "${times[@]}")" ms "$(spread "${times[@]}")"
done
