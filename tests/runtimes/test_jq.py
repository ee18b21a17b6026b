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


@cases(
    (
        r"""jq -nc '("2020-01-02" | strptime("%F")), ("2020-01-02T03:04:05+0000", "2020-01-02T03:04:05Z", "2020-01-02T03:04:05+00:00" | strptime("%FT%T%z")), ("Thu,  2 Jan 2020 03:04:05 GMT" | strptime("%a, %e %b %Y %T %Z")), ("86400" | strptime("%s")), ("1/2/20 3:04 PM" | strptime("%-m/%-d/%y %l:%M %p")), ("2020-01-02T03:04:05Z" | fromdate | gmtime) | mktime'; jq -n '"x" | strptime("%F")'; echo $?; jq -n '2 | gamma'""",
        "1577923200\n1577934245\n1577934245\n1577934245\n1577934245\n86400\n1577977440\n1577934245\n5\n0\n",
    ),
)
def test_what_musl_lacks(shell, script, output):
    assert shell(script) == output
