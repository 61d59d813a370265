# Folds the text of `perf script -F comm,ip,sym`.
BEGIN { RS = ""; FS = "\n" }
{
    stack = $1
    for (i = NF; i > 1; i--) {
        sub(/^[ \t]*[0-9a-f]+ /, "", $i)
        stack = stack ";" $i
    }
    count[stack]++
}
END { for (stack in count) print stack, count[stack] }
