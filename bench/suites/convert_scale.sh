# shellcheck shell=bash
# The memory of convert on 10.8 million calls, and its time against a quarter as many. These are
# single runs. FORMATS chooses among json, ctf and dat.
build calls calls.c
traced FXTPROF_BUDGET=all FXTPROF_OUTPUT=small.fxt ./calls 30 1 >run.log 2>&1
traced FXTPROF_BUDGET=all FXTPROF_OUTPUT=large.fxt ./calls 30 4 >run.log 2>&1

# convert_both_sizes FROM TO WHAT: FROM and TO are paths with SIZE for small or large.
convert_both_sizes() {
    local size start megabytes
    for size in small large; do
        start=${EPOCHREALTIME/./}
        megabytes=$(peak_megabytes fxtprof convert "${1/SIZE/$size}" -o "${2/SIZE/$size}")
        set_times "$size" $((${EPOCHREALTIME/./} - start))
        test -e "${2/SIZE/$size}"
    done
    verdict "$3, 10.8 M calls: memory" "$megabytes" '<=' 256 MB
    at_most "$3: 4 times the calls" large small 6
}

for format in ${FORMATS:-json ctf dat}; do
    clear_output
    convert_both_sizes SIZE.fxt "out/SIZE.$format" "FXT to $format"
    [[ $format == json ]] || convert_both_sizes "out/SIZE.$format" out/SIZE.fxt "$format to FXT"
done
rm small.fxt large.fxt
