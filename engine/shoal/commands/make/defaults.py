"""The built-in variables and rules, and turning suffix rules into pattern rules."""

from __future__ import annotations

from shoal.commands.make.database import Database, PatternRule, Prerequisite, Recipe
from shoal.commands.make.words import Pattern
from shoal.text.budget import Budget

SUFFIXES = (
    ".out .a .ln .o .c .cc .C .cpp .p .f .F .m .r .y .l .ym .yl .s .S .mod .sym .def .h .info .dvi .tex .texinfo "
    ".texi .txinfo .w .ch .web .sh .elc .el"
)

# These are there even with -R.
ESSENTIAL = {
    "MAKE": "$(MAKE_COMMAND)",
    "MAKE_VERSION": "4.3",
    "MAKE_HOST": "x86_64-pc-linux-gnu",
    "MAKEFILES": "",
    ".SHELLFLAGS": "-c",
    ".RECIPEPREFIX": "",
    ".VARIABLES": "",
    ".INCLUDE_DIRS": "/usr/local/include /usr/include",
    ".FEATURES": "target-specific order-only second-expansion else-if shortest-stem undefine oneshell nocomment "
    "grouped-target extra-prereqs archives jobserver output-sync check-symlink",
}
AUTOMATIC = {f"{name}D": f"$(patsubst %/,%,$(dir ${name}))" for name in "@%*<?^+"} | {
    f"{name}F": f"$(notdir ${name})" for name in "@%*<?^+"
}
VARIABLES = {
    "AR": "ar",
    "ARFLAGS": "rv",
    "AS": "as",
    "CC": "cc",
    "CPP": "$(CC) -E",
    "CXX": "g++",
    "F77": "$(FC)",
    "FC": "f77",
    "LD": "ld",
    "LEX": "lex",
    "LINT": "lint",
    "MAKEINFO": "makeinfo",
    "OBJC": "cc",
    "PC": "pc",
    "RM": "rm -f",
    "TEX": "tex",
    "TEXI2DVI": "texi2dvi",
    "YACC": "yacc",
    "OUTPUT_OPTION": "-o $@",
    ".LIBPATTERNS": "lib%.so lib%.a",
    "COMPILE.c": "$(CC) $(CFLAGS) $(CPPFLAGS) $(TARGET_ARCH) -c",
    "COMPILE.cc": "$(CXX) $(CXXFLAGS) $(CPPFLAGS) $(TARGET_ARCH) -c",
    "COMPILE.C": "$(COMPILE.cc)",
    "COMPILE.cpp": "$(COMPILE.cc)",
    "COMPILE.f": "$(FC) $(FFLAGS) $(TARGET_ARCH) -c",
    "COMPILE.F": "$(FC) $(FFLAGS) $(CPPFLAGS) $(TARGET_ARCH) -c",
    "COMPILE.m": "$(OBJC) $(OBJCFLAGS) $(CPPFLAGS) $(TARGET_ARCH) -c",
    "COMPILE.p": "$(PC) $(PFLAGS) $(CPPFLAGS) $(TARGET_ARCH) -c",
    "COMPILE.s": "$(AS) $(ASFLAGS) $(TARGET_MACH)",
    "COMPILE.S": "$(CC) $(ASFLAGS) $(CPPFLAGS) $(TARGET_MACH) -c",
    "LINK.o": "$(CC) $(LDFLAGS) $(TARGET_ARCH)",
    "LINK.c": "$(CC) $(CFLAGS) $(CPPFLAGS) $(LDFLAGS) $(TARGET_ARCH)",
    "LINK.cc": "$(CXX) $(CXXFLAGS) $(CPPFLAGS) $(LDFLAGS) $(TARGET_ARCH)",
    "LINK.C": "$(LINK.cc)",
    "LINK.cpp": "$(LINK.cc)",
    "LINK.f": "$(FC) $(FFLAGS) $(LDFLAGS) $(TARGET_ARCH)",
    "LINK.F": "$(FC) $(FFLAGS) $(CPPFLAGS) $(LDFLAGS) $(TARGET_ARCH)",
    "LINK.m": "$(OBJC) $(OBJCFLAGS) $(CPPFLAGS) $(LDFLAGS) $(TARGET_ARCH)",
    "LINK.p": "$(PC) $(PFLAGS) $(CPPFLAGS) $(LDFLAGS) $(TARGET_ARCH)",
    "LINK.s": "$(CC) $(ASFLAGS) $(LDFLAGS) $(TARGET_MACH)",
    "LINK.S": "$(CC) $(ASFLAGS) $(CPPFLAGS) $(LDFLAGS) $(TARGET_MACH)",
    "PREPROCESS.S": "$(CC) -E $(CPPFLAGS)",
    "LEX.l": "$(LEX) $(LFLAGS) -t",
    "YACC.y": "$(YACC) $(YFLAGS)",
}
POSIX_VARIABLES = {
    ".SHELLFLAGS": "-ec",
    "ARFLAGS": "-rvU",
    "CC": "c99",
    "CFLAGS": "-O1",
    "FC": "fort77",
    "FFLAGS": "-O1",
}
_COMPILED = (".c", ".cc", ".C", ".cpp", ".f", ".F", ".m", ".p")
_TEXINFO = (".texinfo", ".texi", ".txinfo")
_SUFFIX_RULES = {
    **{source: [f"$(LINK{source}) $^ $(LOADLIBES) $(LDLIBS) -o $@"] for source in (".o", ".s", ".S", *_COMPILED)},
    **{f"{source}.o": [f"$(COMPILE{source}) $(OUTPUT_OPTION) $<"] for source in _COMPILED},
    **{f"{source}.info": ["$(MAKEINFO) $(MAKEINFO_FLAGS) $< -o $@"] for source in _TEXINFO},
    **{f"{source}.dvi": ["$(TEXI2DVI) $(TEXI2DVI_FLAGS) $<"] for source in _TEXINFO},
    ".tex.dvi": ["$(TEX) $<"],
    ".s.o": ["$(COMPILE.s) -o $@ $<"],
    ".S.o": ["$(COMPILE.S) -o $@ $<"],
    ".S.s": ["$(PREPROCESS.S) $< > $@"],
    ".y.c": ["$(YACC.y) $< ", "mv -f y.tab.c $@"],
    ".l.c": ["@$(RM) $@ ", "$(LEX.l) $< > $@"],
    ".sh": ["cat $< >$@ ", "chmod a+x $@"],
}
_PATTERN_RULES = {
    Pattern("(", ")"): ["$(AR) $(ARFLAGS) $@ $<"],
    Pattern("", ".out"): ["@rm -f $@ ", "cp $< $@"],
}


def add_implicit_rules(budget: Budget, database: Database, builtin: bool) -> None:
    """They come after the makefiles' own pattern rules, and give way to one of the same shape."""

    def add(target: Pattern, sources: list[str], recipe: Recipe | None) -> None:
        rule = PatternRule([target], [Prerequisite(source) for source in sources], recipe)
        database.add_pattern_rule(rule, replace=False)

    for source in database.suffixes:
        # A rule with nothing in it keeps the rules that match anything away from files of a known kind.
        add(Pattern("", source), [], None)
        budget.tick()
        for made in ("", *database.suffixes):
            own = database.targets.get(source + made)
            if own and own.rules and own.rules[0].recipe:
                recipe = own.rules[0].recipe
            elif builtin and source + made in _SUFFIX_RULES:
                recipe = Recipe(_SUFFIX_RULES[source + made], None)
            else:
                continue
            if made == ".a":
                add(Pattern("(", ".o)"), ["%" + source], recipe)
            if made != source:
                add(Pattern("", made), ["%" + source], recipe)
    if builtin:
        for target, lines in _PATTERN_RULES.items():
            add(target, ["%"], Recipe(lines, None))
