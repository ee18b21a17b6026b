"""awk, against what the real tools print."""

from tables import cases


@cases(
    ('awk \'BEGIN{print 1/3, 1e6, 1e16, 0.1+0.2, 2^31, -7%3, 2**3, 011, 0x1f, 1 2+3, -2^2, 2^3^2, !x, 1==1.0, "a"<"b", 10<9, "10"<"9", x=="", x==0, length(x), 1 " " -1}\'', '0.333333 1000000 10000000000000000 0.3 2147483648 -1 8 9 31 15 -4 512 1 1 1 0 1 1 1 0 1-1\n'),
    ('echo \'10 9 abc 1e1 +5 .5. 0x1A 0\' | awk \'{print ($1>$2), ($1>$3), ($1==$4), $5+0, $6+0, $7+0, ($9==0), ($9==""), !$8, !$3; x=$1; print (x>9), (x "">9)}\'', '1 0 1 5 0.5 0 0 1 1 0\n1 0\n'),
    ('awk \'BEGIN{CONVFMT="%.2f"; OFMT="%.1f"; x=3.14159; print x, x ""; a[x]; for(k in a) print k; i=1; print i++ + ++i, i--; y+=y++; print y; print 1,2 > "/dev/stdout"; print(1)(2); print (1,2)}\'', '3.1 3.14\n3.14\n4 3\n1\n1 2\n12\n1 2\n'),
    ('awk \'BEGIN{printf "%5d|%-5d|%05d|%+d|%x|%o|%c|%c|%5.2s|%e|%G|%%|%*d|%.3d|%i|%u|%5s|%d\\n", 1,2,3,4,255,8,65,"hi","abc",1234.5,1e-10,3,1,5,3.9,7,"é","12ab"}\'', '    1|2    |00003|+4|ff|10|A|h|   ab|1.234500e+03|1E-10|%|  1|005|3|7|    é|12\n'),
    ('echo \'a b c\' | awk \'{$5="e"; print; print NF; NF=2; print; $0="x y"; print $2; $1=$1*2; print; $2=1234567.891; printf "%.2f\\n", $2; i=1; print $i++, $(i), $NF}\'', 'a b c  e\n5\na b\ny\n0 y\n1234567.89\n0 1 1.23457e+06\n'),
    ('awk \'BEGIN{print substr("hello",0,2), substr("hello",2), substr("hello",4,9), substr("hello",2,-1) "|", index("abc","c"), toupper("é"), length("é"), int(-3.7), sqrt(16), exp(0), atan2(0,1), and(6,3), or(1,2), xor(5,1), lshift(1,4), strtonum("0x10"), length(12.5)}\'', 'he ello lo | 3 É 1 -3 4 1 0 2 3 4 16 16 4\n'),
    ('awk \'BEGIN{s="a.b.c"; print gsub(/\\./,"\\\\&",s), s; t="abc"; gsub(/x*/,"-",t); print t; u="aaa"; sub("a","[&\\\\\\\\&]",u); print u; print gensub(/(a)(b)/,"\\\\2\\\\0",1,"abab"); print match("foo123",/[0-9]+/), RSTART, RLENGTH, match("x",/y/), RLENGTH; print split("a:b",p,":"), split("",p), length(p), split("a.b",p,"."), split("a1b22c",p,/[0-9]+/,q), q[2], split("abc",p,""), patsplit("a1b22",p,/[0-9]+/), p[2]}\'', '2 a&b&c\n-a-b-c-\n[a\\a]aa\nbabab\n4 4 3 0 -1\n2 0 0 2 3 22 3 2 22\n'),
    safe=True,
)  # fmt: skip
def test_awk_values(shell, script, output):
    assert shell(script) == output


@cases(
    ('printf \'%s\\n\' apple banana cherry 200 404 GET /index.html north south east west | awk \'{c[$1]++} END{for(k in c) printf "%s ", k}\'', 'GET east apple west south banana 200 north /index.html 404 cherry '),
    ('seq 60 | awk \'{c["key" $1]} END{for(k in c) printf "%s ", k}\'; printf \'%s\\n\' 404 200 500 31 | awk \'{c[$1]} END{for(k in c) printf "%s:%d ", k, k<100}\'', 'key1 key2 key20 key3 key21 key4 key22 key5 key23 key6 key24 key7 key25 key8 key26 key40 key9 key27 key41 key28 key42 key29 key43 key44 key45 key46 key60 key47 key48 key49 key10 key11 key12 key13 key14 key15 key16 key17 key30 key18 key31 key19 key32 key33 key34 key35 key36 key50 key37 key51 key38 key52 key39 key53 key54 key55 key56 key57 key58 key59 31:1 200:0 404:0 500:0 '),
    ('awk \'BEGIN{a[1]; delete a[1]; print length(a), (1 in a); a[1,2]=3; print ((1,2) in a); delete a; b["x"]["y"]=1; print isarray(b["x"]), length(b["x"]), typeof(b), typeof(1), typeof("a"); split("3 1 b 2",c); n=asort(c); print c[1] c[2] c[3] c[4]}\'', '0 0\n1\n1 1 array number string\n123b\n'),
    ("awk 'function fill(a,n){while(n)a[n]=n--} function sum(a, k,s){for(k in a)s+=a[k]; return s} function fib(n){return n<2?n:fib(n-1)+fib(n-2)} function deep(n){return n?1+deep(n-1):0} function wrap(a){fill(a,3)} BEGIN{wrap(x); print length(x), fib(15), deep(5000)}'", '3 610 5000\n'),
    ('awk \'function walk(a,p, k){for(k in a) if(isarray(a[k])) walk(a[k],p k "."); else print p k, a[k]} function by(i,v,j,w){return w-v} BEGIN{t[1][2]="x"; t[3]=4; walk(t,""); u["a"]=1;u["b"]=2; PROCINFO["sorted_in"]="by"; for(k in u) print k}\'', '1.2 x\n3 4\nb\na\n'),
    safe=True,
)  # fmt: skip
def test_awk_arrays(shell, script, output):
    assert shell(script) == output


@cases(
    ('seq 6 | awk \'$1==2,$1==3{print "r" $0; next} $1==5{exit 3} {i=0; do {if(++i==2) continue; printf i} while(i<3); print ""} END{print NR}\'; echo $?', '13\nr2\nr3\n13\n5\n3\n'),
    ('seq 4 | awk \'{switch($1){case 1: print "one"; break; case /[23]/: print "mid"; default: print "fall"}}\'; awk \'BEGIN{for(;;){if(++i>2)break}; print i; if (0) print 1\nelse print 2; while(i--);print i}\'', 'one\nmid\nfall\nmid\nfall\nfall\n3\n2\n-1\n'),
    ('seq 2 > a; seq 3 4 > b; awk \'BEGINFILE{print "<" FILENAME} FNR==1{print v, NR, $0; nextfile} ENDFILE{print ">"}\' v=1 a v=2 b; awk \'BEGIN{print ARGC, ARGV[2]; ARGV[1]=""} 1\' a b; awk -i inplace \'{print $1*2}\' a b; cat a b', '<a\n1 1 1\n>\n<b\n2 2 3\n>\n3 b\n3\n4\n2\n4\n6\n8\n'),
    ('seq 5 | awk \'NR==1{getline; print; getline x; print x, $0, NR} END{print $0}\'; awk \'BEGIN{while(("seq 2" | getline l)>0) s=s l; print s; "echo a b" | getline; print $2; print "x" > "f"; close("f"); getline y < "f"; print y; print "b\\na" | "sort"; print "end"}\'', '2\n3 2 3\n5\n12\nb\nx\na\nb\nend\n'),
    ('printf \'a,"b,""c""",d\\n\' | awk -v FPAT=\'([^,]*)|("([^"]|"")+")\' \'{print NF, $2}\'; echo abcdef | awk -v FIELDWIDTHS=\'2 1:2 *\' \'{print $2, $3}\'; echo \'Foo\' | awk -v IGNORECASE=1 \'/foo/ && $1=="FOO"\'; printf \'a\\tb c\\n\' | awk -F\'\\t\' \'{print $2}\'; printf \'a b\\r\\n\' | awk \'{print length($2)}\'', '3 "b,""c"""\nde f\nFoo\nb c\n2\n'),
    ('printf \'a1b22c\' | awk -v RS=\'[0-9]+\' \'{print $0, RT}\'; printf \'\\n\\na:b\\nc\\n\\n\\nd\\n\' | awk -v RS= -F: \'{print NF}\'; printf \'a\\nb;c;d\' | awk \'NR==1{RS=";"} {print NR, $0}\'; printf \'a:b\\nc:d\\n\' | awk \'{FS=":"; print $1}\'; printf \'a\\0b\\0\' | awk -v RS=\'\\0\' 1; echo \'a/b\' | awk \'/[/]/ && $0 ~ "a\\\\/b"\' 2>/dev/null', 'a 1\nb 22\nc \n3\n1\n1 a\n2 b\n3 c\n4 d\na:b\nc\na\nb\na/b\n'),
    ('for p in \'{\' \'BEGIN{print 1/x}\' \'BEGIN{f()}\' \'BEGIN{x=1; x[1]=2}\' \'BEGIN{printf "%d %d", 1}\' \'BEGIN{print "a}\'; do awk "$p" 2>/dev/null; echo $?; done', '1\n2\n2\n2\n2\n1\n'),
    ('awk 1 nope 2>&1; echo $?', "awk: fatal: cannot open file `nope' for reading: No such file or directory\n2\n"),
    safe=True,
)  # fmt: skip
def test_awk_control(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "echo 'function d(x){return 2*x}' >x.awk; "
        "awk -i x 'BEGIN{print d(2)}'; "
        'awk -i x \'@include "x.awk"; '
        "BEGIN{print d(3)}'",
        "4\n6\n",
    ),
    ("seq 3 >f; awk -i inplace -v inplace::suffix=.bak 'NR<2' f; cat f f.bak", "1\n1\n2\n3\n"),
    ("seq 2 >f; awk -v INPLACE_SUFFIX=.b '@include \"inplace\"; NR>1' f; cat f f.b", "2\n1\n2\n"),
    ("printf 'a b\\nc d\\n' | awk '$1{print $2; $0=\"x y\"; print $2; getline; print $1}'", "b\ny\nc\n"),
    ("printf '%s\\n' 5.5 . 1.2.3 .5 7. | awk '{print ($1 > 5), $1 + 1}'", "1 6.5\n0 1\n0 2.2\n0 1.5\n1 8\n"),
    safe=True,
)
def test_libraries_and_backups(shell, script, output):
    assert shell(script) == output


def test_a_precision_with_a_minus_sign_is_no_precision(shell):
    script = """awk 'BEGIN { printf "%.-c %.-d %.-3f %.-s %.-0s", 65, 3, 2.5, "abc", "abc" }'"""
    assert shell(script) == "A 3 2.500000 abc abc"


@cases(
    ("awk --posix 'function and(a) { return a + 1 } BEGIN { print and(1) }'", '2\n'),
    ("awk --traditional 'BEGIN { gensub = 3; print gensub }'", '3\n'),
    ('awk \'BEGIN { print srand(); print toupper("straße") }\'', '1\nSTRAßE\n'),
    ("awk 'function f(a) { return a } BEGIN { print f(1, i++), i }' 2> /dev/null", '1 1\n'),
    ('awk \'BEGIN { print "first"; if (0) g() }\' 2> /dev/null; echo $?', 'first\n0\n'),
    safe=True,
)  # fmt: skip
def test_dialects_and_functions(shell, script, output):
    assert shell(script) == output
