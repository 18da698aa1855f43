# shellcheck shell=bash
# What the tests of the heap share. Read this in place of matrix.sh.
# shellcheck source=tests/matrix.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../matrix.sh"

# uninstrumented OUTPUT SOURCE [FLAG...]
uninstrumented() {
    local compiler=gcc
    [[ $2 != *.cpp ]] || compiler=g++
    "$compiler" -O2 -g -pthread -D_GNU_SOURCE -o "$@"
}

# heap_of TRACE FUNCTION...: "function allocations bytes leaked_bytes leaked_blocks" for each.
heap_of() {
    local name
    fxtprof report "$1" --by heap --format csv >heap.csv
    for name in "${@:2}"; do awk -F, -v name="$name" '$1 == name { print $1, $2, $3, $4, $5 }' heap.csv; done
}

# heap_totals TRACE: "allocations bytes leaked_bytes leaked_blocks". Counted from the right, since
# C++ names have commas.
heap_totals() {
    fxtprof report "$1" --by heap --format csv |
        awk -F, 'NR > 1 { for (i = 1; i <= 4; i++) sum[i] += $(NF - 9 + i) }
            END { printf "%.0f %.0f %.0f %.0f\n", sum[1], sum[2], sum[3], sum[4] }'
}
