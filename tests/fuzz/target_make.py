"""Makefiles."""

from command_fuzzing import run_on

SEEDS = [
    b"A := a.c b.c\nB = $(A:.c=.o) \\\n  x\\#y # note\noverride C += $(sort $B)\nall: $B | d\n\t@echo $^ $(<F)\n%.o:: ; -@: $*\nx\\#y:\n",
    b"define T =\n$1: $$(f) ; +echo $2\nendef\n$(foreach x,a b,$(eval $(call T,$x,$(word 1,$(wildcard d/*)))))\nundefine T\n",
    b"ifeq ($(X),)\nexport X ?= 1\nelse ifneq 'a' \"b\"\nunexport X\nelse\nendif\nifdef X\n-include f d/none\nendif\nvpath %.txt d/e\na: g.txt\n",
    b".SECONDEXPANSION:\n.ONESHELL:\n.SUFFIXES: .x\na.o b.o: %.o: $$(if %,f) l.a(m n)\n\t$(info $@ $?)\nc d &: f\n\t:\n%.o: private V != :\n.x:\n\t:\n",
    b"$(file >o,$(subst a,b,$(patsubst %,\\%%,$(wordlist 1,2,a b))))\nMAKEFLAGS += -k -j2 V=1\n.RECIPEPREFIX = >\n.DEFAULT_GOAL := z\nz: y\n>$(or ,$(value V))\ny: z\n",
]


def run(data):
    run_on("make -npf input", data)
