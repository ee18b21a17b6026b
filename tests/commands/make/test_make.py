"""make, as GNU make 4.3 answers."""

from tables import cases


@cases(
    (
        "make; echo $?; make x; echo $?; make -f nope; echo $?; : > Makefile; make; echo $?; make -C nope; echo $?; make --bogus 2>&1 | head -1; make -j0 2>&1 | head -1",
        """\
make: *** No targets specified and no makefile found.  Stop.
2
make: *** No rule to make target 'x'.  Stop.
2
make: nope: No such file or directory
make: *** No rule to make target 'nope'.  Stop.
2
make: *** No targets.  Stop.
2
make: *** nope: No such file or directory.  Stop.
2
make: unrecognized option '--bogus'
make: the '-j' option requires a positive integer argument
""",
    ),
    (
        "printf 'a:\\n    echo\\n' > Makefile; make; printf 'a:\\n        echo\\n' > Makefile; make; printf '\\techo\\na:\\n' > Makefile; make; printf 'ifeq (a,b)\\n' > Makefile; make;  printf 'ifeq(a,b)\\nendif\\n' > Makefile; make; printf 'define x\\n' > Makefile; make; printf 'endef\\n' > Makefile; make; printf 'a: $(foo\\n' > Makefile; make; printf '= 1\\n' > Makefile; make; printf 'a b = 1\\n' > Makefile; make",
        """\
Makefile:2: *** missing separator.  Stop.
Makefile:2: *** missing separator (did you mean TAB instead of 8 spaces?).  Stop.
Makefile:1: *** recipe commences before first target.  Stop.
Makefile:2: *** missing 'endif'.  Stop.
Makefile:1: *** missing separator.  Stop.
Makefile:1: *** missing 'endef', unterminated 'define'.  Stop.
Makefile:1: *** missing separator.  Stop.
Makefile:1: *** unterminated variable reference.  Stop.
Makefile:1: *** empty variable name.  Stop.
Makefile:1: *** missing separator.  Stop.
""",
    ),
    (
        "printf 'X = 1\\r\\nall: a \\\\\\r\\n b\\r\\n\\t@echo [$(X)] $^\\r\\n\\r\\na b:\\r\\n\\t@echo $@\\r\\n' > Makefile; make | od -c",
        "0000000   a  \\n   b  \\n   [   1   ]       a       b  \\n\n0000014\n",
    ),
    (
        "printf '\\xef\\xbb\\xbfX = caf\\xe9\\nall:\\n\\t@echo $(X) | od -c\\n' > Makefile; make",
        "0000000   c   a   f 351  \\n\n0000005\n",
    ),
    (
        "cat > Makefile <<'E'\nX = a \\\n    b\\\nc \\\\\n# comment \\\n still\nY = a\\#b # c\nall:\n\techo a \\\n\t  b 'c\\\n\td' $X $Y\n\t@echo $(subst a,\\\n\t   b,a)\n\t# a comment\n\t@\n\t\n\t@for i in 1 2; do \\\n\t  echo $$i; \\\n\tdone\nE\nmake",
        "echo a \\\n  b 'c\\\nd' a b c \\\\ a#b \na b c\\\nd a b c \\ a#b\nb\n# a comment\n1\n2\n",
    ),
    (
        """\
cat > Makefile <<'E'
X = a
ifeq ($X, a)
R += 1
else ifneq "$X" 'b'
R += 2
else
R += 3
endif
ifdef Y
  ifndef Z
R += 4
  endif
else ifeq ($(X) ,a)
R += 5
endif # c
all:
ifeq ($X,a)
\t@echo A $R
else
\t@echo B $R
endif
\t@echo end
E
make; make X=c Y=1; make X=b""",
        "A 1 5\nend\nB 2 4\nend\nB 3\nend\n",
    ),
    (
        "printf 'include a.mk\\n-include b.mk nope.mk\\nall:;@echo $(A) $(B) $(MAKE_RESTARTS) $(MAKEFILE_LIST)\\na.mk:\\n\\techo A=1 > $@\\nb.mk: a.mk\\n\\techo B=2 > $@\\n' > Makefile; make; make; rm a.mk; make -n; printf 'include x.mk\\nall:;@echo hi\\n' > Makefile; make; make -k; mkdir i; echo 'all:' > i/x.mk; make -I i; printf 'include y.mk\\nall:;@echo hi\\ny.mk:;false\\n' > Makefile; make;  printf 'include y.mk\\nall:;@echo hi\\ny.mk:;true\\n' > Makefile; make; printf -- '-include y.mk\\nall:;@echo hi\\ny.mk:;false\\n' > Makefile; make",
        """\
echo A=1 > a.mk
echo B=2 > b.mk
1 2 1 Makefile a.mk b.mk
1 2 Makefile a.mk b.mk
echo A=1 > a.mk
echo B=2 > b.mk
echo 1 2 1 Makefile a.mk b.mk
Makefile:1: x.mk: No such file or directory
make: *** No rule to make target 'x.mk'.  Stop.
Makefile:1: x.mk: No such file or directory
make: *** No rule to make target 'x.mk'.
make: Failed to remake makefile 'x.mk'.
hi
hi
false
Makefile:1: y.mk: No such file or directory
make: *** [Makefile:3: y.mk] Error 1
true
hi
false
hi
""",
    ),
    (
        "printf 'a\\\\:b c\\\\#d $$e: ; @echo '\"'\"'$@'\"'\"'\\nexport: ; @echo ex\\ninclude: ; @echo in\\n./x: ; @echo $@\\ndefine = 1\\nifdef: ;@echo $(define)\\n' > Makefile; make a:b 'c#d' '$e' export include x ./x ifdef",
        "a:b\nc#d\n$e\nex\nin\nx\nmake: 'x' is up to date.\n1\n",
    ),
    (
        "printf 'a: x\\n\\t@echo 1\\na: y\\n\\t@echo 2 $^\\nx y:\\nb b: ; @echo\\n' > Makefile; make",
        """\
Makefile:4: warning: overriding recipe for target 'a'
Makefile:2: warning: ignoring old recipe for target 'a'
Makefile:6: target 'b' given more than once in the same rule
2 y x
""",
    ),
    (
        "mkdir d; touch b.c a.c d/c.c .h.c 'x y.t'; printf 'all: *.c x\\\\ y.t\\n\\t@echo \"$^\" $(wildcard */*.c nope [ab].? */ .*.c)\\nz: *.no\\n' > Makefile; make; make z",
        "a.c b.c x y.t d/c.c a.c b.c d/ .h.c\nmake: *** No rule to make target '*.no', needed by 'z'.  Stop.\n",
    ),
    (
        """\
cat > Makefile <<'E'
.PHONY: help t
help: ## Show help
\t@grep -E '^[a-z]+:.*## ' $(MAKEFILE_LIST) | awk 'BEGIN {FS = ":.*?## "}; {printf "%-8s %s\\n", $$1, $$2}'
t: ## Test: it
\t@echo t
E
make; make -f - t <Makefile; make -pqr 2>/dev/null | grep -E '^(help|t):' | sort""",
        "help     Show help\nt        Test: it\nt\nhelp:\nt:\n",
    ),
    safe=True,
)
def test_reading(shell, script, output):
    assert shell("exec 2>&1\n" + script) == output


@cases(
    (
        """\
cat > Makefile <<'E'
A = $(B)
B := 1
C := $(B)
B += 2
D ?= d
D ?= e
E != echo hi; echo there
F ::= $(E) # trailing
override G = g
G += more
override G += much
undefine D
e :=
sp := $(e) $(e)
$(A)x = odd
define M :=
one $(B)
two
endef
define M +=
three
endef
$(info $(M))
all: ; @echo '$(A)|$(C)|$(D)|$(E)|$(F)|$(G)|$(sp)|$(1 2x)|$(origin G) $(flavor A) $(origin PATH) $(origin CC) $(origin @)'
E
make; make G=c B=z; B=env make -e; make 'B+=q' 'C:=$(B)'""",
        """\
one 1 2
two three
1 2|1||hi there|hi there |g much| |odd|override recursive environment default automatic
one z
two three
z|z||hi there|hi there |g much| ||override recursive environment default automatic
one env
two three
env|env||hi there|hi there |g much| ||override recursive environment default automatic
one q
two three
q|q||hi there|hi there |g much| ||override recursive environment default automatic
""",
    ),
    (
        """\
cat > Makefile <<'E'
L = src/a.c  b.tar.gz .x dir.d/y /z/
$(info $(dir $L)|$(notdir $L)|$(suffix $L)|$(basename $L))
$(info $(patsubst %.c,%.o,$L)|$(L:.c=.o)|$(L:%=[%])|$(patsubst b.tar.gz,%x,$L)|$(patsubst ,x,a b)|$(subst ,x,ab))
$(info $(word 2,$L)|$(wordlist 2,3,$L)|$(wordlist 1,2,$L)|$(words $L)|$(lastword $L)|$(sort b a c a B))
$(info $(join a b c,1 2)|$(filter %.c .x,$L)|$(filter-out %.c,$L)|$(findstring tar,$L)|$(strip  a   b ))
$(info $(if ,a,b)|$(if  ,a)|$(or ,,c)|$(and a,,c)|$(foreach x,a b,$x$x)|$(foreach x,a b,))
rev = $(if $1,$(call rev,$(wordlist 2,999,$1)) $(firstword $1))
$(info $(call rev,a b c)|$(value rev)|$(call subst,a,b,aa)|$(call if,,a,b))
$(info $(abspath ../../../../a/./b//)|$(notdir $(realpath Makefile nope))|$(addprefix p,a b)|${addsuffix ),a b})
$(info $(shell printf 'a\\n\\nb\\n\\n'; exit 3)|$(.SHELLSTATUS)|$(shell nosuch)|$(.SHELLSTATUS))
$(info $(patsubst a\\%%,%,a%b)|$(patsubst %,,a b)|$(patsubst a%,%,a b a)|$(L:=x)|$(patsubst a,,a b  a c))
$(file >o,hi)$(file >>o,there)$(info $(file <o))
$(warning careful, now)
all: ; $(error stop, here)
E
make""",
        "src/ ./ ./ dir.d/ /z/|a.c b.tar.gz .x y |.c .gz .x|src/a b.tar  dir.d/y /z/\nsrc/a.o b.tar.gz .x dir.d/y /z/|src/a.o b.tar.gz .x dir.d/y /z/|[src/a.c] [b.tar.gz] [.x] [dir.d/y] [/z/]|src/a.c  %x .x dir.d/y /z/|a b|abx\nb.tar.gz|b.tar.gz .x|src/a.c  b.tar.gz|5|/z/|B a b c\na1 b2 c|src/a.c .x|b.tar.gz .x dir.d/y /z/|tar|a b\nb||c||aa bb| \n c b a|$(if $1,$(call rev,$(wordlist 2,999,$1)) $(firstword $1))|bb|b\nMakefile:9: *** unterminated call to function 'addsuffix': missing '}'.  Stop.\n",
    ),
    (
        "for x in '$(word 0,a)' '$(word x,a)' '$(subst a,b)' '$(wordlist 1,,a)' '$(if a' '$(file x)' '$(foreach a,b)' '$(file >no/x,a)'; do echo \"X := $x\" > Makefile; make; done; printf 'X = $(X)\\nall:;@echo $X\\n' > Makefile; make",
        """\
Makefile:1: *** first argument to 'word' function must be greater than 0.  Stop.
Makefile:1: *** non-numeric first argument to 'word' function: 'x'.  Stop.
Makefile:1: *** insufficient number of arguments (2) to function 'subst'.  Stop.
Makefile:1: *** non-numeric second argument to 'wordlist' function: ''.  Stop.
Makefile:1: *** unterminated call to function 'if': missing ')'.  Stop.
Makefile:1: *** file: invalid file operation: x.  Stop.
Makefile:1: *** insufficient number of arguments (2) to function 'foreach'.  Stop.
Makefile:1: *** open: no/x: No such file or directory.  Stop.
Makefile:1: *** Recursive variable 'X' references itself (eventually).  Stop.
""",
    ),
    (
        """\
cat > Makefile <<'E'
X = g
all: X += t
all: private P = p
all: export E = e
%.o: X += pat
a%.o: Y := $(X)
all: ab.o c ; @echo $@ $X $P $$E
ab.o: ; @echo $@ $X $P $Y $$E
c: override X = c;d
c: Z ?= z
c: ; @echo '$@ $X $Z'
E
make; make c""",
        "ab.o g t pat g e\nc c;d z\nall g t p e\nc c;d z\n",
    ),
    (
        """\
cat > Makefile <<'E'
export A = $(B)
B = b
unexport HOME
export C
C := c
export define D
d
endef
all: ; @echo "$$A|$$B|$$C|$$D|$$HOME|$$V|$$MAKELEVEL|$$MAKEFLAGS|$$MFLAGS|$$W"
E
make; W='$(B)' make V='a b' -k -s; make --eval export; make -j3 -I x --no-print-directory""",
        """\
b||c|d|||1|||
b||c|d||a b|1|ks -- V=a\\ b|-ks|$(B)
b|b|c|d|||1| --eval=export||
b||c|d|||1| -Ix -j3 --jobserver-auth=3,4 --no-print-directory|-Ix -j3 --jobserver-auth=3,4 --no-print-directory|
""",
    ),
    (
        """\
cat > Makefile <<'E'
define T
$1: $$($1_D)
\t@echo $$@ $$^ $2
ALL += $1
endef
a_D = b
$(foreach p,a b,$(eval $(call T,$p,x)))
.DEFAULT_GOAL := all
all: $(ALL)
\t$(eval V := $(shell echo v))
\t@echo $V $(MAKECMDGOALS)
E
make; make all b""",
        "b x\na b x\nv\nb x\na b x\nv all b\nmake: 'b' is up to date.\n",
    ),
    (
        "printf 'run:\\n\\t@echo $(filter-out $@,$(MAKECMDGOALS))\\n%%:\\n\\t@:\\n' > Makefile; make run a b; printf '%%:\\n\\t@echo $@\\n' > Makefile; make x; make; printf 'print-%%: ; @echo $* = $($*)\\n' > Makefile; make print-CC print-SHELL print-MAKE print-MAKE_VERSION print-RM print-PC print-.LOADED print-MAKE_TERMOUT",
        """\
a b
x
make: *** No targets.  Stop.
CC = cc
SHELL = /bin/sh
MAKE = make
MAKE_VERSION = 4.3
RM = rm -f
PC = pc
.LOADED =
MAKE_TERMOUT =
""",
    ),
    (
        "printf 'MAKEFLAGS += --no-builtin-rules --warn-undefined-variables -s\\nall:\\n\\techo $(U) $(MAKEFLAGS)\\n' > Makefile; make; touch x.c; make x.o",
        """\
Makefile:3: warning: undefined variable 'U'
rs --warn-undefined-variables
make: *** No rule to make target 'x.o'.  Stop.
""",
    ),
    safe=True,
)
def test_variables_and_functions(shell, script, output):
    assert shell("exec 2>&1\n" + script) == output


@cases(
    (
        "printf 'all: a b\\n\\t@echo done $^\\na:\\n\\techo a > a\\nb: a\\n\\tcp $< $@\\n' > Makefile; make; make; make b; make zz; echo $?",
        """\
echo a > a
cp a b
done a b
done a b
make: 'b' is up to date.
make: *** No rule to make target 'zz'.  Stop.
2
""",
    ),
    (
        """\
cat > Makefile <<'E'
all: out/a.z sub/libb.y
out/%.z: %.y | out
\t@echo $@ $< $* $(@D) $(@F) $| ; touch $@
%.y: %.x
\t@echo generic $@ $* $(*D) $(*F); touch $@
lib%.y: src%.x
\t@echo lib $@ $< $*; touch $@
out: ; mkdir $@
E
mkdir sub; touch a.x sub/srcb.x sub/libb.x; make; make; ls; sleep .05; touch a.x; make -n; make -t; make -q; echo $?""",
        """\
mkdir out
generic a.y a . a
out/a.z a.y a out a.z out
lib sub/libb.y sub/srcb.x sub/b
rm a.y
make: Nothing to be done for 'all'.
Makefile
a.x
out
sub
echo generic a.y a . a; touch a.y
echo out/a.z a.y a out a.z out ; touch out/a.z
rm a.y
touch a.y
touch out/a.z
0
""",
    ),
    (
        """\
cat > Makefile <<'E'
%.c: %.b ; cp $< $@
%.b: %.a ; cp $< $@
%.d: %.c ; cp $< $@
E
touch x.a; make x.c; make x.c; rm x.c; make x.d --eval .SECONDARY:; rm x.[bcd]; make x.d --eval '.PRECIOUS: %.b'; ls; rm x.[bd]; make -s x.d; ls""",
        """\
cp x.a x.b
cp x.b x.c
rm x.b
make: 'x.c' is up to date.
cp x.a x.b
cp x.b x.c
cp x.c x.d
cp x.a x.b
cp x.b x.c
cp x.c x.d
rm x.c
Makefile
x.a
x.b
x.d
Makefile
x.a
x.d
""",
    ),
    (
        """\
cat > Makefile <<'E'
O = a.o b.o c.x
all:: a.o b.o ; @echo first $^
all:: ; @echo second
$(O): %.o: %.c h ; @echo $@ $^ $*
f:: a.c ; @echo fa $?
f:: b.c ; @echo fb $?
E
touch -d 2020-01-01 a.c h; touch -d 2021-01-01 f; touch b.c; make; make f""",
        """\
Makefile:4: target 'c.x' doesn't match the target pattern
a.o a.c h a
b.o b.c h b
first a.o b.o
second
Makefile:4: target 'c.x' doesn't match the target pattern
fb b.c
""",
    ),
    (
        """\
cat > Makefile <<'E'
.SECONDEXPANSION:
a_D = x y
all: a d/p.w s.q
a: $$($$@_D) ; @echo $@ $^
x y: ; @echo $@
%.w: $$(addsuffix .c,$$*) | $$(@D)/. ; @echo $@ $^ $|
d/p.c: ; @echo $@
%/.: ; @echo dir $@
s.q: %.q: $$(subst s,x,%) ; @echo $@ $<
E
make""",
        "x\ny\na x y\nd/p.c\ndir d/.\nd/p.w d/p.c d/.\ns.q x\n",
    ),
    (
        "mkdir src inc; touch src/a.c inc/a.h src/b.c; printf 'VPATH = src\\nvpath %%.h inc\\np: a.o b.o ; @echo $^\\n%%.o: %%.c a.h ; @echo $@ $^\\n' > Makefile; make; sleep .02; touch src/a.o; make",
        "a.o src/a.c inc/a.h\nb.o src/b.c inc/a.h\na.o b.o\nb.o src/b.c inc/a.h\nsrc/a.o b.o\n",
    ),
    (
        "touch a.c b.cc c.cpp d.s e.sh f.y g.l h.f i.p j.m k.F l.tex m.r n.texi; make -n a a.o b.o c d.o e f.o g.c CFLAGS=-O2 LDLIBS=-lm; make -r a; make -nk h.o h i.o j.o k.o l.dvi n.info; printf 'a: a.o b.o\\n' > Makefile; make -n; printf '.POSIX:\\nall: a.o\\n' > Makefile; make -n",
        "cc -O2   -c -o a.o a.c\ncc   a.o  -lm -o a\nmake: 'a.o' is up to date.\ng++    -c -o b.o b.cc\ng++     c.cpp  -lm -o c\nas   -o d.o d.s\ncat e.sh >e \nchmod a+x e\nyacc  f.y \nmv -f y.tab.c f.c\ncc -O2   -c -o f.o f.c\nrm -f g.c \nlex  -t g.l > g.c\nrm f.c\nmake: *** No rule to make target 'a'.  Stop.\nf77   -c -o h.o h.f\ncc   h.o   -o h\npc    -c -o i.o i.p\ncc    -c -o j.o j.m\nf77    -c -o k.o k.F\ntex l.tex\nmakeinfo  n.texi -o n.info\ncc    -c -o a.o a.c\ng++    -c -o b.o b.cc\ncc   a.o b.o   -o a\nc99 -O1   -c -o a.o a.c\n",
    ),
    (
        "printf '.SUFFIXES: .x .y\\n.x.y:\\n\\t@echo $< $@ $*\\n.x:\\n\\t@echo single $@\\n.c.o:\\n\\t@echo mine $<\\n' > Makefile; touch a.x b.c; make a.y a b.o; printf '%%.o: %%.c\\n' > Makefile; make b.o; printf '.SUFFIXES:\\n' > Makefile; make b.o",
        """\
a.x a.y a
single a
mine b.c
make: *** No rule to make target 'b.o'.  Stop.
make: *** No rule to make target 'b.o'.  Stop.
""",
    ),
    (
        "printf '.DELETE_ON_ERROR:\\n.PHONY: p\\na:\\n\\ttouch a; false\\nb:\\n\\t@touch b; false\\n.PRECIOUS: b\\n.DEFAULT:\\n\\t@echo default $@ $<\\n.SILENT: s\\ns:\\n\\techo s\\n.IGNORE: i\\ni:\\n\\tfalse\\n.RECIPEPREFIX = >\\nr:\\n>@echo r\\n' > Makefile; make -k a b p zz s i r; ls",
        """\
touch a; false
make: *** [Makefile:4: a] Error 1
make: *** Deleting file 'a'
make: *** [Makefile:6: b] Error 1
make: Nothing to be done for 'p'.
default zz zz
s
false
make: [Makefile:15: i] Error 1 (ignored)
r
Makefile
b
""",
    ),
    (
        "printf 'a: b\\n\\t@echo a $^\\nb: a c\\n\\t@echo b $^\\nc: c\\n' > Makefile; make",
        "make: Circular b <- a dependency dropped.\nmake: Circular c <- c dependency dropped.\nb c\na b\n",
    ),
    (
        "printf 'all: a b p.c p.h\\na b &: s\\n\\ttouch a b\\n%%.c %%.h: %%.y\\n\\ttouch $*.c $*.h\\n' > Makefile; touch s p.y; make; make; rm b; make; rm a b p.[ch]; make -j4 | sort; rm a b; make -n",
        """\
touch a b
touch p.c p.h
make: Nothing to be done for 'all'.
touch a b
touch a b
touch p.c p.h
touch a b
""",
    ),
    (
        "printf 'a: FORCE\\n\\t@echo a\\nFORCE:\\nb: c\\n\\t@echo b\\nc: d\\ne: ;\\nf: e\\n' > Makefile; touch -d 2020-01-01 c; touch -d 2020-01-02 b; touch a d; make a b; make e; make f; make FORCE",
        """\
a
make: 'b' is up to date.
make: 'e' is up to date.
make: Nothing to be done for 'f'.
make: Nothing to be done for 'FORCE'.
""",
    ),
    (
        "printf 'l.a: l.a(x.o y.o)\\n\\t@echo $? $^\\n' > Makefile; touch x.o y.o; make -n",
        "ar rv l.a x.o\nar rv l.a y.o\necho x.o y.o x.o y.o\n",
    ),
    ("printf '.EXTRA_PREREQS = t\\na: b\\n\\t@echo $^\\nb t:\\n\\t@echo $@\\n' > Makefile; make", "t\nb\nb\n"),
    (
        "printf 'a: b | c b\\n\\t@echo $^ / $| / $+\\na: b\\nb c:\\n\\t@touch $@\\n' > Makefile; make; touch a; sleep .02; touch c; make",
        "b / c / b b\nmake: 'a' is up to date.\n",
    ),
    (
        "printf '%%:: %%.in\\n\\t@echo $@ from $<\\n%%.in: %%.src\\n\\t@echo no\\n' > Makefile; touch a.in b.src; make a; make b",
        "a from a.in\nmake: *** No rule to make target 'b'.  Stop.\n",
    ),
    (
        "printf 'a: b\\n\\t@touch a\\n' > Makefile; touch -d 2100-01-01 b; make 2>&1 | sed 's/[0-9][0-9.e+]*/N/'",
        """\
make: Warning: File 'b' has modification time N s in the future
make: warning:  Clock skew detected.  Your build may be incomplete.
""",
    ),
    safe=True,
)
def test_rules(shell, script, output):
    assert shell("exec 2>&1\n" + script) == output


@cases(
    (
        "printf 'a:\\n\\tfalse\\n\\techo no\\nb:\\n\\t-exit 3\\n\\t@echo yes\\nc: a b\\n\\techo c\\nd:\\n\\tnosuch x\\ne:\\n\\t./Makefile\\nf:\\n\\t@kill $$$$\\n' > Makefile; for t in a b c '-k c' '-i c' d e f '-s b' '-k a b zz'; do make $t; echo $?; done",
        """\
false
make: *** [Makefile:2: a] Error 1
2
exit 3
make: [Makefile:5: b] Error 3 (ignored)
yes
0
false
make: *** [Makefile:2: a] Error 1
2
false
make: *** [Makefile:2: a] Error 1
exit 3
make: [Makefile:5: b] Error 3 (ignored)
yes
make: Target 'c' not remade because of errors.
2
false
make: [Makefile:2: a] Error 1 (ignored)
echo no
no
exit 3
make: [Makefile:5: b] Error 3 (ignored)
yes
echo c
c
0
nosuch x
make: nosuch: No such file or directory
make: *** [Makefile:10: d] Error 127
2
./Makefile
make: ./Makefile: Permission denied
make: *** [Makefile:12: e] Error 127
2
make: *** [Makefile:14: f] Terminated
2
yes
0
false
make: *** [Makefile:2: a] Error 1
exit 3
make: [Makefile:5: b] Error 3 (ignored)
yes
make: *** No rule to make target 'zz'.
2
""",
    ),
    (
        "printf '.ONESHELL:\\nSHELL = bash\\n.SHELLFLAGS = -eu -o pipefail -c\\nall:\\n\\t@x=1\\n\\t@echo $$x\\n\\tif true; then\\n\\t  echo y\\n\\tfi\\n\\tfalse\\n\\techo no\\nb:\\n\\tcd /\\n\\t@pwd\\n' > Makefile; make; make b",
        "1\ny\nmake: *** [Makefile:5: all] Error 1\ncd /\npwd\n/\n",
    ),
    (
        "printf 'SHELL := /usr/bin/env bash\\nall:\\n\\t@[[ a == a ]] && echo {a,b}\\n' > Makefile; make;  printf 'SHELL := /nope\\nall:\\n\\t@echo\\n' > Makefile; make; printf 'SHELL = python3\\n.ONESHELL:\\nall:\\n\\t@x = 2\\n\\tprint(x * 3)\\n' > Makefile; make",
        "a b\nmake: /nope: No such file or directory\nmake: *** [Makefile:3: all] Error 127\n6\n",
    ),
    (
        """\
cat > Makefile <<'E'
define R
@echo one
-false
echo two
endef
Q = @
all:
\t$R
\t@$R
\t$(Q)echo q
\t+echo plus
E
make; make -n""",
        """\
one
false
make: [Makefile:8: all] Error 1 (ignored)
echo two
two
one
make: [Makefile:9: all] Error 1 (ignored)
two
q
echo plus
plus
echo one
false
echo two
echo one
false
echo two
echo q
echo plus
plus
""",
    ),
    ("printf 'all:\\n\\t@read x; echo got $$x\\n' > Makefile; echo hi | make", "got hi\n"),
    (
        "mkdir bin; printf '#!/bin/sh\\necho tool\\n' > bin/tool; printf 'echo plain\\n' > bin/plain; chmod +x bin/*; printf 'export PATH := $(CURDIR)/bin:$(PATH)\\nall:\\n\\ttool\\n\\tplain\\n\\tX=1 tool\\n' > Makefile; make",
        "tool\ntool\nplain\nplain\nX=1 tool\ntool\n",
    ),
    (
        "printf 'a:\\n\\t@echo x > a; sleep 5\\n' > Makefile; make & until [ -s a ]; do sleep .05; done; kill $!; wait $!; echo $?; ls",
        "make: *** Deleting file 'a'\nmake: *** [Makefile:2: a] Terminated\n143\nMakefile\n",
    ),
    (
        "printf 'all: a b\\na: nope\\n\\t@echo a\\nb:\\n\\t@echo b\\n' > Makefile; make; make -k; echo $?; make -n; make -q; echo $?",
        """\
make: *** No rule to make target 'nope', needed by 'a'.  Stop.
make: *** No rule to make target 'nope', needed by 'a'.
b
make: Target 'all' not remade because of errors.
2
make: *** No rule to make target 'nope', needed by 'a'.  Stop.
make: *** No rule to make target 'nope', needed by 'a'.  Stop.
2
""",
    ),
    safe=True,
)
def test_recipes(shell, script, output):
    assert shell("exec 2>&1\n" + script) == output


@cases(
    (
        "mkdir s; printf 'all:\\n\\t$(MAKE) -C s X=1\\n\\t@echo top\\nbad:\\n\\t@cd s && $(MAKE) bad\\n' > Makefile; printf 'all:\\n\\t@echo $X $Y $(MAKELEVEL) [$(MAKEFLAGS)]\\nbad:\\n\\t@exit 4\\n' > s/Makefile; make; make -n; make -s Y='a b'; make bad; echo $?; make --no-print-directory; make -w -k; make -q; echo $?; make -j2",
        """\
make -C s X=1
make[1]: Entering directory '/workspace/s'
1 1 [w -- X=1]
make[1]: Leaving directory '/workspace/s'
top
make -C s X=1
make[1]: Entering directory '/workspace/s'
echo 1  1 [nw -- X=1]
make[1]: Leaving directory '/workspace/s'
echo top
1 a b 1 [s -- X=1 Y=a b]
top
make[1]: Entering directory '/workspace/s'
make[1]: *** [Makefile:4: bad] Error 4
make[1]: Leaving directory '/workspace/s'
make: *** [Makefile:5: bad] Error 2
2
make -C s X=1
1 1 [ --no-print-directory -- X=1]
top
make: Entering directory '/workspace'
make -C s X=1
make[1]: Entering directory '/workspace/s'
1 1 [kw -- X=1]
make[1]: Leaving directory '/workspace/s'
top
make: Leaving directory '/workspace'
make -C s X=1
1
make -C s X=1
make[1]: Entering directory '/workspace/s'
1 1 [w -j2 --jobserver-auth=3,4 -- X=1]
make[1]: Leaving directory '/workspace/s'
top
""",
    ),
    (
        "printf 'all: a b\\n\\t@echo all\\na:\\n\\t@while [ ! -e fb ]; do sleep .01; done; echo a\\nb:\\n\\t@echo b; touch fb\\nx: y z\\ny:\\n\\t@false\\nz:\\n\\t@sleep .2; echo z\\n' > Makefile; make -j2; make -kj 2 x",
        "b\na\nall\nmake: *** [Makefile:9: y] Error 1\nz\nmake: Target 'x' not remade because of errors.\n",
    ),
    (
        "printf 'all: a b\\na:\\n\\t@echo a1; sleep .2; echo a2\\nb:\\n\\t@sleep .05; echo b1; echo b2\\n' > Makefile; make -j2 -O",
        "b1\nb2\na1\na2\n",
    ),
    (
        "printf 'a: b\\n\\t@echo a $?\\nb: c\\n\\t@echo b\\n' > Makefile; touch -d 2020-01-01 c; touch -d 2020-01-02 b; touch a; make; make -W c; make -n -W c; make -B; make -B -o b; make --trace -B; make -q a; echo $?; make --trace -W b",
        """\
make: 'a' is up to date.
b
echo b
echo a b
b
a b
a b
Makefile:4: update target 'b' due to: c
echo b
b
Makefile:2: update target 'a' due to: b
echo a b
a b
0
Makefile:2: update target 'a' due to: b
echo a b
a b
""",
    ),
    (
        "printf 'a: b\\n\\t@echo a\\nb:\\n\\t@touch b\\n' > Makefile; make --debug=b | sed -n '/^Reading/,$p'",
        """\
Reading makefiles...
Updating makefiles....
Updating goal targets....
 File 'a' does not exist.
   File 'b' does not exist.
  Must remake target 'b'.
  Successfully remade target file 'b'.
Must remake target 'a'.
a
Successfully remade target file 'a'.
""",
    ),
    safe=True,
)
def test_options(shell, script, output):
    assert shell("exec 2>&1\n" + script) == output


@cases(
    (
        "printf 'VPATH = s\\na.o: s/a.c\\n.c.o: ; @echo $^\\n%%.c: ; @echo made $@\\n' > Makefile; make",
        "made s/a.c\ns/a.c\n",
    ),
    safe=True,
)
def test_a_file_that_is_only_mentioned_along_the_search_path(shell, script, output):
    assert shell(script) == output
