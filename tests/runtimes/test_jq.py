"""jq."""

from tables import cases


@cases(
    (
        """echo '{"a":"Éx"}' > f; mkdir l; echo 'def d: .*2;' > l/m.jq; jq -L l -n 'include "m"; 2|d'; jq -e .b f; echo $?; jq -r '.a|gsub("é";"e";"i"), input_filename' f; jq -n --slurpfile s f -ac '$s'; jq . none; echo $?; jq -n 'error("x")'; echo $?; jq -n '('; echo $?; TZ=Asia/Tokyo jq -nr '0|strflocaltime("%H %Z")'; jq -c --stream . f; jq -nr '"2024-03-09"|strptime("%Y-%m-%d")|mktime|strftime("%A %j %e")'""",
        r"""4
null
1
ex
f
[{"a":"\u00c9x"}]
2
5
3
09 JST
[["a"],"Éx"]
[["a"]]
Saturday 069  9
""",
    ),
)
def test_jq(shell, script, output):
    assert shell(script) == output
