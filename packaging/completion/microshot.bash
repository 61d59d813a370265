# shellcheck shell=bash
# Completion of microshot for bash. Commands and options are read from its --help.

_microshot() {
    local program=$1 word=$2 previous=$3 choices i
    for ((i = 2; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            declare -F _command_offset >/dev/null && _command_offset $((i + 1))
            return
        fi
    done

    if ((COMP_CWORD == 1)); then
        choices=$("$program" --help | sed -n 's/^  \([a-z]*\) .*/\1/p')
    else
        case $previous in
        --via) choices='auto bpf perf signal sim proc' ;;
        --format) choices='pprof speedscope firefox' ;;
        --weight) choices='samples events' ;;
        -e | --event) [[ ${COMP_WORDS[1]} == symbolize ]] || choices=$("$program" list --json 2>/dev/null |
            grep -o '"name": *"[^"]*' | sed 's/.*"//') ;;
        *) [[ $word != -* ]] || choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -n 's/^ *\(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p') ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _microshot microshot
