"""npm and npx. Each output was recorded from npm 11, with the same registry."""

from tables import cases


@cases(
    (
        """npm i -s leaf; node -p 'require("leaf")'; jq -c . package.json""",
        'leaf@2.0.0\n{"dependencies":{"leaf":"^2.0.0"}}\n',
    ),
    (
        "npm i -s leaf@1 && npm i -s -D -E old && npm i -s -O new@latest; jq -c . package.json",
        '{"dependencies":{"leaf":"^1.1.0"},"devDependencies":{"old":"1.0.0"},"optionalDependencies":{"new":"^1.0.0"}}\n',
    ),
    (
        "npm i -s leaf@~1.0.0 && jq -r .dependencies.leaf package.json; npm i -s leaf@next; jq -r .dependencies.leaf package.json",
        "~1.0.0\n^2.1.0-beta.1\n",
    ),
    (
        """npm i -s old new; node -p 'require("old") + " " + require("new")'; jq -c '.packages | keys' package-lock.json""",
        'leaf@1.1.0 leaf@2.0.0\n["","node_modules/leaf","node_modules/new","node_modules/old","node_modules/old/node_modules/leaf"]\n',
    ),
    ("""npm i -s pinned; node -p 'require("pinned")'""", "leaf@2.1.0-beta.1\n"),
    (
        """npm i -s first@npm:leaf@1.0.0 leaf; node -p 'require("first") + " " + require("leaf")'; jq -r .dependencies.first package.json""",
        "leaf@1.0.0 leaf@2.0.0\nnpm:leaf@^1.0.0\n",
    ),
    ("npm i -s ping; ls node_modules", "ping\npong\n"),
    ("""npm i -s modern; node -p 'require("modern")'""", "modern@1.0.0\n"),
    (
        "npm i -s @corp/tool; readlink node_modules/.bin/tool; node_modules/.bin/tool a",
        "../@corp/tool/cli.js\ntool a\n",
    ),
    ("npm i -s builds; cat node_modules/builds/built", "builds\n"),
    ("npm i -s --ignore-scripts builds; ls node_modules/builds", "index.js\npackage.json\n"),
    ("npm i -s hopeful; echo $?; ls node_modules", "0\nhopeful\n"),
    (
        """npm i -s portable; ls node_modules; jq -c '.packages["node_modules/part-aix"] | [.optional, .os]' package-lock.json""",
        'portable\n[true,["aix"]]\n',
    ),
    ("""npm i -s bundler leaf; npm i -s; node -p 'require("bundler")'""", "own\n"),
    ("npm i -s --no-save leaf; ls . node_modules", ".:\nnode_modules\n\nnode_modules:\nleaf\n"),
    ("npm i --dry-run leaf | sed 's/ in .*//'; ls", "add leaf 2.0.0\n\nadded 1 package\n"),
    (
        "npm i old | sed 's/ in .*//'; npm i | sed 's/ in .*//'; npm i leaf@1.0.0 new | sed 's/ in .*//'",
        "\nadded 2 packages\n\nup to date\n\nadded 2 packages, and changed 1 package\n",
    ),
    (
        r"""printf '\xef\xbb\xbf{\r\n\t"name": "a"\r\n}\r\n' > package.json; npm i -s leaf; tail -n 4 package.json | cat -A""",
        '^I"dependencies": {^M$\n^I^I"leaf": "^2.0.0"^M$\n^I}^M$\n}^M$\n',
    ),
)
def test_installing(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """npm i -s plugin; node -p 'require("plugin")'; jq '.packages["node_modules/leaf"].peer' package-lock.json""",
        "leaf@1.1.0\ntrue\n",
    ),
    ("npm i -s shy; ls node_modules", "shy\n"),
    ("""npm i -s new plugin; node -p 'require("new") + " " + require("plugin")'""", "leaf@2.0.0 leaf@1.1.0\n"),
    ("npm i -s leaf@2; npm i plugin 2>&1 | head -n 1; ls node_modules", "npm error code ERESOLVE\nleaf\n"),
    ("""npm i -s leaf@2; npm i -s --legacy-peer-deps plugin; node -p 'require("plugin")'""", "leaf@2.0.0\n"),
    (
        """echo '{"dependencies": {"old": "1"}, "overrides": {"leaf": "2"}}' > package.json; npm i -s; node -p 'require("old")'""",
        "leaf@2.0.0\n",
    ),
    (
        """echo '{"dependencies": {"old": "1", "new": "1"}, "overrides": {"new": {"leaf": "1.0.0"}}}' > package.json; npm i -s; node -p 'require("new")'""",
        "leaf@1.0.0\n",
    ),
)
def test_peers(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """echo '{"name": "app", "version": "1.0.0"}' > package.json; npm i -s -D old; jq -c 'del(.packages[].integrity)' package-lock.json""",
        '{"name":"app","version":"1.0.0","lockfileVersion":3,"requires":true,"packages":{"":{"name":"app","version":"1.0.0","devDependencies":{"old":"^1.0.0"}},"node_modules/leaf":{"version":"1.1.0","dev":true},"node_modules/old":{"version":"1.0.0","dev":true,"dependencies":{"leaf":"^1.0.0"}}}}\n',
    ),
    (
        """npm i -s leaf@1.0.0; rm -r node_modules; npm i -s; node -p 'require("leaf")'; npm update -s; node -p 'require("leaf")'""",
        "leaf@1.0.0\nleaf@1.1.0\n",
    ),
    (
        "npm i -s old @corp/tool; touch node_modules/litter; npm ci -s; ls node_modules; npx tool b",
        "@corp\nleaf\nold\ntool b\n",
    ),
    ("npm i -s leaf; npm i -s -D ping; npm ci -s --omit=dev; ls node_modules", "leaf\n"),
    (
        "npm i -s leaf@1; npm pkg set dependencies.leaf=2; npm ci 2>&1 | head -n 1; ls node_modules",
        "npm error code EUSAGE\nleaf\n",
    ),
    ("echo {} > package.json; npm ci -s; echo $?", "1\n"),
    ("npm i -s --package-lock-only old; ls", "package-lock.json\npackage.json\n"),
    (
        """echo '{"dependencies": {"leaf": "^1"}}' > package.json; echo '{"lockfileVersion": 1, "dependencies": {"leaf": {"version": "1.0.0"}}}' > package-lock.json; npm ci -s; node -p 'require("leaf")'""",
        "leaf@1.0.0\n",
    ),
    (
        "npm i -s old @corp/tool; npm rm -s old @corp/tool; ls node_modules | grep -v @; jq -c .dependencies package.json",
        "null\n",
    ),
)
def test_lock_files(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """mkdir lib; echo '{"name": "lib", "version": "1.0.0", "dependencies": {"leaf": "1"}}' > lib/package.json; npm i -s ./lib; readlink node_modules/lib; ls node_modules; jq -c .dependencies package.json""",
        '../lib\nleaf\nlib\n{"lib":"file:lib"}\n',
    ),
    (
        """mkdir lib; echo '{"name": "lib", "version": "1.0.0"}' > lib/package.json; for n in 1 2; do echo "module.exports = $n" > lib/index.js; npm pack -s ./lib; npm i -s lib-1.0.0.tgz; node -p 'require("lib")'; done""",
        "lib-1.0.0.tgz\n1\nlib-1.0.0.tgz\n2\n",
    ),
    (
        """mkdir -p p/a p/b; echo '{"workspaces": ["p/*"]}' > package.json; echo '{"name": "a", "version": "1.0.0", "scripts": {"test": "echo in a"}}' > p/a/package.json; echo '{"name": "b", "dependencies": {"a": "1"}}' > p/b/package.json; npm i -s; npm i -s leaf -w b; npm ci -s; ls node_modules; jq -c .dependencies p/b/package.json; npm test -s --workspaces --if-present""",
        'a\nb\nleaf\n{"a":"1","leaf":"^2.0.0"}\nin a\n',
    ),
    (
        """echo '{"scripts": {"prepare": "echo prepared", "postinstall": "echo installed"}}' > package.json; npm i -s""",
        "installed\nprepared\n",
    ),
    (
        """mkdir -p src/deep test; touch src/{a.js,a.log,deep/b.js} test/t.js README.md .env.orig; echo '*.log' > .gitignore; echo '{"name": "p", "version": "1.0.0"}' > package.json; tar tzf $(npm pack -s) | sort""",
        "package/README.md\npackage/package.json\npackage/src/a.js\npackage/src/deep/b.js\npackage/test/t.js\n",
    ),
    (
        """mkdir dist test; touch dist/{a.js,a.map} test/t.js LICENSE main.js; echo dist > .gitignore; echo '{"name": "@s/p", "version": "1.0.0", "main": "main.js", "files": ["dist", "!**/*.map"]}' > package.json; tar tzf $(npm pack -s) | sort""",
        "package/LICENSE\npackage/dist/a.js\npackage/main.js\npackage/package.json\n",
    ),
)
def test_local_packages(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """echo '{"name": "app", "version": "1.0.0"}' > package.json; npm i -s old new plugin; npm ls --all | tail -n +2""",
        "├─┬ new@1.0.0\n│ └── leaf@2.0.0\n├─┬ old@1.0.0\n│ └── leaf@1.1.0\n└─┬ plugin@1.0.0\n  └── leaf@1.1.0 deduped\n\n",
    ),
    (
        """echo '{"name": "app"}' > package.json; npm i -s old; npm ls leaf | tail -n +2; npm ls absent > /dev/null; echo $?""",
        "└─┬ old@1.0.0\n  └── leaf@1.1.0\n\n1\n",
    ),
    (
        "npm i -s leaf; npm pkg set dependencies.leaf=1 dependencies.old=1; npm ls -s > out; echo $?; tail -n +2 out",
        '1\n├── leaf@2.0.0 invalid: "1" from the root project\n└── UNMET DEPENDENCY old@1\n\n',
    ),
    (
        "npm i -s old; npm ls --json --all | jq -c '.dependencies.old | [.version, .dependencies.leaf.version]'",
        '["1.0.0","1.1.0"]\n',
    ),
    (
        "npm i -s old; npm explain leaf",
        'leaf@1.1.0\nnode_modules/leaf\n  leaf@"^1.0.0" from old@1.0.0\n  node_modules/old\n    old@"^1.0.0" from the root project\n',
    ),
    (
        "npm i -s leaf@1.0.0; npm outdated | cut -c -57",
        "Package  Current  Wanted  Latest  Location           Depe\nleaf       1.0.0   1.1.0   2.0.0  node_modules/leaf  work\n",
    ),
    (
        "npm view leaf version; npm view leaf versions --json | jq -c; npm view old dependencies.leaf",
        '2.0.0\n["1.0.0","1.1.0","2.0.0","2.1.0-beta.1"]\n^1.0.0\n',
    ),
)
def test_reports(shell, script, output):
    assert shell(script) == output


@cases(
    ("npx -y @corp/tool --flag; ls", "tool --flag\n"),
    ("npx -y -p @corp/tool -c 'tool x'", "tool x\n"),
    ("npx --no @corp/tool 2> /dev/null; echo $?", "1\n"),
    (
        """echo '{"name": "a", "version": "1.0.0", "scripts": {"x": "echo $npm_config_port"}}' > package.json; npm run x --port=80 2> /dev/null""",
        "\n> a@1.0.0 x\n> echo $npm_config_port\n\n80\n",
    ),
    (
        """echo '{"name": "a", "version": "1.0.0", "scripts": {"test": "t", "lint": "l"}}' > package.json; npm run""",
        "Lifecycle scripts included in a@1.0.0:\n  test\n    t\navailable via `npm run`:\n  lint\n    l\n",
    ),
    (
        "echo {} > package.json; npm pkg set 'a.b[0]=x' 'c[d.e]=1'; npm pkg set --json n=2; npm pkg delete a.b; npm pkg get | jq -c; npm pkg get n",
        '{"a":{},"c":{"d.e":"1"},"n":2}\n2\n',
    ),
    (
        """echo '{"version": "1.2.3"}' > package.json; for how in patch preminor prerelease minor 3.0.0; do npm version $how; done""",
        "v1.2.4\nv1.3.0-0\nv1.3.0-1\nv1.3.0\nv3.0.0\n",
    ),
    (
        "npm config set save-exact true; npm config get save-exact; npm i -s leaf; jq -c .dependencies package.json",
        'true\n{"leaf":"2.0.0"}\n',
    ),
)
def test_running(shell, script, output):
    assert shell(script) == output
