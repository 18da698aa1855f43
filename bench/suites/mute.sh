# shellcheck shell=bash
# What is left of the cost once the hot and tiny functions are muted, up to the finished file.
build_script
build templates templates.cpp

# NAME-hookless: NAME with each call of a hook made a no-op, and each jump to one a return. What the
# compiler built around those calls is left, so this is the floor for muting.
strip_hooks() {
    cp "$1" "$1-hookless"
    objdump -d "$1" | perl -e '
        open(my $file, "+<", shift) or die;
        while (<STDIN>) {
            /^ *(\w+):\t(e8|e9) .*<__cyg_profile_func_\w+\@plt>/ or next;
            my ($address, $opcode) = (hex $1, hex $2);
            seek($file, $address, 0) && ord(getc $file) == $opcode or die "not laid out as in memory";
            seek($file, $address, 0);
            print $file $opcode == 0xe8 ? "\x0f\x1f\x44\0\0" : "\xc3";
        }' "$1-hookless"
}

# against_native WORKLOAD ROUNDS
against_native() {
    local name
    strip_hooks "$1"
    contender native "./$1-native $2"
    contender hookless "./$1-hookless $2"
    contender muted "traced FXTPROF_MUTE=auto ./$1 $2"
    contender 'calls only' "traced FXTPROF_MUTE=auto FXTPROF_CATEGORIES=function ./$1 $2"
    contender circular "traced FXTPROF_MUTE=auto FXTPROF_MODE=circular ./$1 $2"
    race
    for name in hookless 'calls only' circular; do
        times_of "$1 $2, $name" "$name" native
    done
}

against_uftrace() {
    contender muted "traced FXTPROF_MUTE=auto ./$1 $2"
    contender uftrace "uftrace_record ./$1 $2"
    race
    faster_than "$1 $2, MUTE=auto" muted uftrace 12
}

against_native script 1000
at_most 'script 1000, MUTE=auto' muted native 2
against_uftrace script 100

against_native templates 2000
times_of 'templates 2000, MUTE=auto' muted native
against_uftrace templates 100
