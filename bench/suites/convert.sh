# shellcheck shell=bash
# The speed of convert, against uftrace's export of the same 1.7 million calls.
build calls calls.c
clear_output
traced FXTPROF_BUDGET=all FXTPROF_OUTPUT=same.fxt ./calls 29 >run.log 2>&1
uftrace_record ./calls 29 >run.log
rm -rf same.uftrace
mv out/uftrace.data same.uftrace

contender uftrace 'uftrace dump -d same.uftrace --chrome >out/uftrace.json'
for format in json ctf dat; do
    contender $format "fxtprof convert same.fxt -o out/trace.$format"
done
race
for format in json ctf dat; do
    faster_than "convert to $format" $format uftrace 5
done
rm -r same.fxt same.uftrace
