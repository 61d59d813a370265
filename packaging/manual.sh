#!/bin/sh
# Prints the manual page, made from the command's own --help so that the two cannot differ.
# Usage: manual.sh MICROSHOT
set -eu

microshot=$1
cat <<EOF
.TH MICROSHOT 1 "" "$("$microshot" --version)" "User Commands"
.SH NAME
microshot \\- sampling profiler with whole stacks and no frame pointers
.SH SYNOPSIS
.B microshot
.IR COMMAND " [" OPTIONS ]
.SH DESCRIPTION
microshot samples a process, a machine or firmware into a compressed ring that survives a crash,
and later turns the ring into flame graphs, reports and folded stacks. Begin with:
.PP
.EX
microshot flame \\-\\- YOUR\\-PROGRAM
.EE
.SH COMMANDS
EOF

for command in $("$microshot" --help | sed -n 's/^  \([a-z]*\) .*/\1/p'); do
    echo ".SS $command"
    "$microshot" "$command" --help | sed 's/\\/\\e/g; s/…/.../g; s/-/\\-/g' | awk '
        function text(line) { print (line ~ /^[.\047]/ ? "\\&" : "") line }
        sub(/^(usage:|      ) microshot/, "microshot") { print ".B " $0 "\n.br"; next }
        /^$/ { paragraph = 1; next }
        /^ +\\-/ {
            sub(/^ +/, "")
            gap = index($0, "  ")
            help = substr($0, gap)
            sub(/^ +/, "", help)
            print ".TP\n\\fB" substr($0, 1, gap - 1) "\\fR"
            text(help)
            next
        }
        paragraph { print ".PP"; paragraph = 0 }
        /^  / { print ".br" }
        { text($0) }'
done
cat "$(dirname "$0")/manual-end.roff"
