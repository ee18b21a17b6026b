"""gcc's command line, the linker and the binary tools."""

from tables import cases

MAIN = """echo 'int f(void); int main(void) { return f(); }' > m.c; echo 'int f(void) { return 7; }' > f.c; """


def returning(expression):
    return f"echo 'int main(void) {{ return {expression}; }}' > m.c; "


@cases(
    (MAIN + "gcc m.c f.c; ./a.out; echo $?; ls", "7\na.out\nf.c\nm.c\n"),
    (MAIN + "cc -c m.c f.c && cc m.o f.o -oapp && ./app; echo $?", "7\n"),
    (MAIN + "mkdir d; cd d; gcc -c ../f.c; gcc -S ../m.c; ls", "f.o\nm.s\n"),
    (MAIN + "gcc -S f.c && gcc m.c f.s && ./a.out; echo $?", "7\n"),
    (MAIN + "gcc -E f.c -o f.i && gcc m.c f.i && ./a.out; echo $?", "7\n"),
    (MAIN + "mv f.c f.txt; gcc -x c f.txt -x none m.c && ./a.out; echo $?", "7\n"),
    (MAIN + "echo \"m.c 'f.c' -o app\" > words; gcc @words && ./app; echo $?", "7\n"),
    (MAIN + "gcc m.c f.c -o /dev/null; echo $?; test -c /dev/null && echo device", "0\ndevice\n"),
    (MAIN + "umask 077; echo old > app; gcc m.c f.c -o app; stat -c %a app", "700\n"),
    (MAIN + "mkdir 'a b'; mv *.c 'a b'; cd 'a b'; gcc *.c -o 'x y'; ./x*; echo $?", "7\n"),
    (returning("A + B") + "gcc -DA=3 -D B -U C m.c; ./a.out; echo $?", "4\n"),
    (returning("A") + "mkdir i; echo '#define A 5' > i/a.h; gcc -I i -include a.h m.c; ./a.out; echo $?", "5\n"),
    (
        returning("__STDC_VERSION__ / 100 % 100")
        + "for s in -std=c99 -std=gnu11 ''; do gcc $s m.c; ./a.out; echo $?; done",
        "99\n11\n17\n",
    ),
    (returning("__linux__ + __unix__") + "gcc m.c; ./a.out; echo $?", "2\n"),
    (
        returning("0")
        + "gcc -O3 -g -fPIC -pie -pipe -march=native -flto -rdynamic -pthread -fstack-protector-strong m.c -lm -ldl -lrt -lpthread 2>&1 && ./a.out; echo $?",
        "0\n",
    ),
    (returning("0") + "gcc m.c -Wl,-E,-rpath,/x,-z,relro,--as-needed,--gc-sections -s 2>&1 && ./a.out; echo $?", "0\n"),
    (returning("0") + "gcc -Wall -Wextra -Wlogical-op -Werror -pedantic m.c; echo $?", "0\n"),
    (returning('puts("hi") < 0') + "gcc m.c && ./a.out; gcc -Werror m.c; echo $?", "hi\n1\n"),
    ("echo 'A B' | gcc -E -P -DA=1 -; echo 'B' | cpp -P -DB=2", "1 B\n2\n"),
    (
        "echo '#include \"a.h\"' > m.c; touch a.h; gcc -MM m.c; gcc -c -MMD -MP m.c; grep . m.d",
        "m.o: m.c a.h\nm.o: m.c a.h\na.h:\n",
    ),
    (returning("0") + "gcc -MMD m.c -o m; cat m.d", "m: m.c\n"),
    ("echo 'int puts(const char *); void main() { puts(\"void\"); }' | gcc -xc - && ./a.out", "void\n"),
    (
        "echo 'int puts(const char *); int main(int c, char **v, char **e) { puts(*e); }' | gcc -xc - && env -i A=1 ./a.out",
        "A=1\n",
    ),
    (
        "printf '#include <cstdio>\\nint main() { delete new int; }' > m.cc; gcc m.cc -lstdc++ && ./a.out; echo $?",
        "0\n",
    ),
    (returning("sizeof(true)") + "g++ m.c && ./a.out; echo $?", "1\n"),
    (MAIN + "printf 'm: m.o f.o\\n' > Makefile; make -j2 -s && ./m; echo $?", "7\n"),
    safe=True,
)
def test_building(shell, script, output):
    assert shell(script) == output


@cases(
    ("gcc 2>&1; echo $?", "gcc: fatal error: no input files\ncompilation terminated.\n1\n"),
    ("gcc -o 2>&1 | grep -c 'missing.*-o'", "1\n"),
    (MAIN + "gcc m.c 2>&1 | grep -o 'undefined reference.*'; ls", "undefined reference to `f'\nf.c\nm.c\n"),
    (MAIN + "gcc f.c 2>&1 | grep -o 'undefined reference.*'", "undefined reference to `main'\n"),
    (MAIN + 'cp f.c g.c; gcc m.c f.c g.c 2>&1 | grep -o "multiple definition of .f\'"', "multiple definition of `f'\n"),
    (MAIN + "gcc m.c -lnone 2>&1 | grep -o 'cannot find.*'", "cannot find -lnone: No such file or directory\n"),
    (MAIN + "gcc f.c -o ./f.c; echo $?; cat f.c", "1\nint f(void) { return 7; }\n"),
    (MAIN + "gcc -c m.c f.c -o x.o; echo $?", "1\n"),
    (MAIN + "gcc m.c f.c -o no/app; echo $?", "1\n"),
    (MAIN + "gcc --no-such-option -c m.c 2>&1 | grep -c no-such-option", "1\n"),
    (MAIN + "echo '{' > bad.c; gcc -c bad.c f.c; echo $?; ls *.o", "1\nf.o\n"),
    (MAIN + "echo junk > f.o; gcc m.c f.o; echo $?", "1\n"),
    safe=True,
)
def test_errors(shell, script, output):
    assert shell(script) == output


@cases(
    (MAIN + "gcc -c f.c; ar rc libf.a f.o; ranlib libf.a; gcc m.c -L. -lf; ./a.out; echo $?", "7\n"),
    (MAIN + "gcc -c *.c; ar qc x.a m.o f.o; ar d x.a m.o; rm *.o; ar x x.a; ls *.o", "f.o\n"),
    (MAIN + "gcc -c f.c m.c; nm f.o | grep -o 'T f$'; nm -u m.o | grep -o 'U f$'", "T f\nU f\n"),
    (MAIN + "gcc -g m.c f.c; a=$(wc -c < a.out); strip a.out; (( $(wc -c < a.out) < a )) && ./a.out; echo $?", "7\n"),
    (MAIN + "gcc -c f.c; objdump -d f.o | grep -c '<f>:'; size f.o | wc -l", "1\n2\n"),
    (
        "for tool in ar ranlib nm strip size objdump c++filt ld cpp g++; do $tool --no-such-option >&2 || echo -n x; done",
        "x" * 10,
    ),
    ("c++filt _Z1fi; nm none; echo $?", "f(int)\n1\n"),
    safe=True,
)
def test_binary_tools(shell, script, output):
    assert shell(script) == output


@cases(
    ("gcc -shared x.c 2>&1", "gcc: error: ‘-shared’ is not supported: there are no shared libraries here; make a static one with ar\n"),
    ("gcc -fsanitize=undefined,address x.c 2>&1 | grep -c 'the one sanitizer'", "1\n"),
    ("gcc -m64 x.c 2>&1 | grep -c 32-bit", "1\n"),
    ("gcc --version | grep -c '^clang version'; gcc -dumpmachine; gcc -v 2>&1 | grep -c ^Target", "1\nwasm32-unknown-unknown\n1\n"),
    ("echo @w > w; gcc @w 2>&1 | grep -c 'at most 64'", "1\n"),
    (MAIN + "gcc m.c 2>&1", "ld: m.c: undefined reference to `f'\ngcc: error: ld returned 1 exit status\n"),
    (MAIN + "gcc m.c; gcc m.c f.c; ls -A /tmp", ""),
)  # fmt: skip
def test_what_is_ours(shell, script, output):
    assert shell(script) == output


CHECKED = "printf '#include <cassert>\\n#include <cstdio>\\nint main() { assert(puts(\"on\") >= 0); }' > m.cc; g++ m.cc; ./a.out; "


@cases(
    (CHECKED + "g++ -DNDEBUG m.cc; ./a.out", "on\n"),
    (CHECKED + "sed -i '1i #define NDEBUG' m.cc; g++ m.cc; ./a.out", "on\n"),
    (CHECKED + "echo '#define NDEBUG' > n.h; g++ -include n.h m.cc; ./a.out", "on\n"),
    (CHECKED + "mkdir i; echo '#define assert(x) puts(\"mine\")' > i/assert.h; cp i/assert.h i/cassert; g++ -Ii m.cc; ./a.out", "on\nmine\n"),
    (CHECKED + "sed -i 's,#include <cstdio>,// &,' m.cc; g++ m.cc; echo $?", "on\n1\n"),
    (CHECKED + "g++ -c -MMD m.cc; cat m.d", "on\nm.o: m.cc\n"),
    (CHECKED + "echo 'void f() { int n; }' >> m.cc; g++ -Wall -Werror m.cc; echo $?", "on\n1\n"),
    safe=True,
)  # fmt: skip
def test_precompiled_headers_change_no_meaning(shell, script, output):
    assert shell(script) == output


def test_the_headers_that_a_source_starts_with_are_precompiled(session):
    session.fs.write("m.cc", "// hello\n#include <new> // why\n#include <vector>\nstd::vector<int &> v;")
    assert "In file included from /<stdin>:2" in session.exec("g++ -c m.cc").stderr
