# Types each line into an interactive zsh, presses Tab, and prints what the line has become.
#     zsh complete.zsh SETUP-FILE LINE...
zmodload zsh/zpty
TERM=dumb zpty shell zsh -f -i
zpty -w shell "source ${(q)1}"'
show() { print -r -- "<""line>$BUFFER<""end>"; BUFFER= }
zle -N show; bindkey -e; bindkey "^T" show; unsetopt auto_list; print "<""ready>"'
zpty -r shell output '*<ready>*'
for line in "${@:2}"; do
    zpty -w -n shell "$line"$'\t\C-t'
    zpty -r shell output '*<end>*'
    print -r -- "${${output##*<line>}%%<end>*}"
done
zpty -d shell
