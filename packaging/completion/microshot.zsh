#compdef microshot
# Completion of microshot for zsh. Commands and options are read from its --help.

local program=${(Q)words[1]} dashes=${words[(i)--]}
local -a choices

if ((dashes < CURRENT)); then
    shift $dashes words
    ((CURRENT -= dashes))
    _normal
elif ((CURRENT == 2)); then
    choices=(${(f)"$($program --help | sed -n 's/^  \([a-z]*\)  */\1:/p')"})
    _describe command choices
elif [[ $PREFIX == -* ]]; then
    choices=(${(f)"$($program $words[2] --help 2>/dev/null |
        sed -nE 's/^ *(-., )?(--[a-z-]+)( [^ ]+)?  +/\2:/p')"})
    _describe option choices
else
    case $words[2],$words[CURRENT-1] in
    *,--via) compadd auto bpf perf signal sim proc ;;
    *,--format) compadd pprof speedscope firefox ;;
    *,--weight) compadd samples events ;;
    symbolize,*) _files ;;
    *,-e | *,--event)
        compadd -- ${(f)"$($program list --json 2>/dev/null | grep -o '"name": *"[^"]*' | sed 's/.*"//')"}
        ;;
    *) _files ;;
    esac
fi
