# shellcheck shell=bash
# The manager's peak, above that for as many allocations with one block live. The counts are close
# enough together that one of them comes just after the table has grown.
build live_blocks live_blocks.c
live_block_bytes() {
    local live megabytes=()
    for live in 1 "$1"; do
        clear_output
        megabytes+=("$(peak_megabytes env FXTPROF_OUTPUT=out/trace.fxt LD_PRELOAD="$LIBRARY" \
            ./live_blocks-native "$1" "$live" 16)")
    done
    quotient $(((megabytes[1] - megabytes[0]) * 1000000)) "$1" 1
}
worst=$(for ((count = 2000000; count < 4400000; count += count / 10)); do
    live_block_bytes $count
    echo
done | sort -n | tail -n 1)
verdict 'live_blocks, 2 to 4 million: manager, at worst' "$worst" '<=' 48 'B/block'
