from tables import cases


@cases(
    ("apt-get update -qq && apt-get install -qq -y curl python3-pip ripgrep; echo $?", "0\n"),
    ("apt install jq | tail -2 | head -1", "jq is already the newest version.\n"),
    ("apt-get install -y jq nginx 2>&1 | grep ^E; echo ${PIPESTATUS[0]}", "E: Unable to locate package nginx\n100\n"),
    ("apt install python3-yaml 2>&1 | grep ^E", "E: Unable to locate package python3-yaml: use `pip install pyyaml`\n"),
    ("apt-get -qq remove jq 2>&1", "E: Unable to remove jq: it is built into this sandbox\n"),
    ("apt-cache search ripgr", "ripgrep - built into this sandbox\n"),
    ("apt list --installed | grep -c ^jq/", "1\n"),
)
def test_apt(shell, script, output):
    assert shell(script) == output
