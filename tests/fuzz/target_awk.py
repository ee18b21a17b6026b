"""awk programs."""

from command_fuzzing import run_on

SEEDS = [
    rb'BEGIN { FS = ","; OFS = "-" } NR == 1, /b+/ { $3 = $1 * 2 ^ NF; print; next } END { print NR > "o"; close("o") }',
    rb"function f(a, n,  k) { for (k in a) n += a[k]; return n ? n % 3 : -1 } { c[$1, NR]++; print f(c), length(c) }",
    rb'{ printf "%-5s|%*d|%c|%.2f|%x\n", $1, 3, $2, 65, $3, -1; x = gensub(/(a)(.)/, "\\2&", "g"); sub(/^./, "[&]") }',
    rb'{ n = split($0, p, /[ ,]/, q); asort(p); do i++; while (i < n); if (match($0, "a+", m)) print substr($0, RSTART, 2) }',
    rb'BEGIN { RS = ""; a[1][2] = 3; while ((getline l < "f") > 0) switch (l) { case /a/: break; default: delete a } }',
    rb'{ CONVFMT = "%d"; NF = 2; print $1 1.5, toupper($0) ~ $2, strftime("%F", 0), and(NR, 1), !(1 in z), int(log(0)) }',
]


def run(data):
    run_on("awk -f input f", data)
