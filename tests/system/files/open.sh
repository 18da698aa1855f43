#!/bin/bash
# open serves one file, on loopback, to the UI that it names.
# shellcheck source=tests/system/files/lib.sh
source "$(dirname "$0")/lib.sh"
need curl
unset BROWSER DISPLAY WAYLAND_DISPLAY

ui=http://127.0.0.1:1234
make_trace 'a trace&.fxt' 'children-first 101 200000 1'
echo secret >other

fxtprof open --ui "$ui" --port 0 >address 2>said &
server=$!
wait_until grep -q waiting said
[[ $(<address) =~ ^$ui/#!/\?url=((http://127.0.0.1:([0-9]+))/[0-9a-f]{32}/a_trace_.fxt)$ ]] || fail "$(<address)"
url=${BASH_REMATCH[1]} site=${BASH_REMATCH[2]} port=${BASH_REMATCH[3]}
assert_match "the ssh line" "ssh -N -L $port:127.0.0.1:$port " "$(<said)"
printf -v listening ' 0100007F:%04X 00000000:0000 0A' "$port"
grep -q "$listening" /proc/net/tcp || fail "not on loopback alone"
assert_match "the advice" "allow $ui to reach the local network.*drag a trace&.fxt" "$(<said)"
refuses 1 'Address already in use' open --ui "$ui" --port "$port"

fetch() { curl --silent --noproxy '*' --path-as-is --max-time 20 "$@"; }
exec {idle}<>"/dev/tcp/127.0.0.1/$port" # a client that says nothing holds up no other
for wrong in "$site/" "$site/other" "$site/a_trace_.fxt" "${url%/*}/../other"; do
    assert_equal "status of $wrong" 404 "$(fetch -w '%{http_code}' "$wrong")"
done
assert_equal "status of a POST" 405 "$(fetch -X POST -w '%{http_code}' "$url")"
assert_match "CORS" "Allow-Origin: $ui"$'\r' "$(fetch --head "$url")"
fetch "$url" | cmp - 'a trace&.fxt'
wait "$server"
exec {idle}>&-

BROWSER="missing-browser:sh -c 'echo \$0 >opened' %s" fxtprof open --ui "$ui/ui/" --port 0 -k >address 2>said &
wait_until test -s opened
assert_equal "what the browser was given" "$(<address)" "$(<opened)"
url=$(sed 's/.*url=//' address)
for _ in 1 2; do fetch "$url" | cmp - 'a trace&.fxt'; done
assert_no_match "an ssh line beside a browser" ssh "$(<said)"
kill $!

refuses 2 'http or https' open --ui ftp://127.0.0.1 --port 0
refuses 1 'seems to be text' open --ui "$ui" --port 0 other
tail -c +9 'a trace&.fxt' >no-magic.fxt
assert_equal "the address of a trace that Perfetto refuses" "" \
    "$(assert_status 1 timeout 10 fxtprof open --ui "$ui" --port 0 no-magic.fxt 2>said)"
assert_match "the reason" "would refuse.*fxtprof cut" "$(<said)"

# The hosted UI loads only from port 9001. Nothing here visits it.
BROWSER="touch started %s" fxtprof open --port 0 'a trace&.fxt' >address 2>said &
wait_until grep -q waiting said
kill $!
assert_match "the address behind a forwarded port" '\?url=http://127.0.0.1:9001/' "$(<address)"
assert_match "the line that forwards it" 'ssh -N -L 9001:127.0.0.1:[0-9]{5} ' "$(<said)"
