"""What a compiled program can do, and that it does it as one on glibc would."""

from c_programs import c, cxx
from tables import cases


@cases(
    (c('srand(42); printf("%d ", rand()); srandom(-5); printf("%ld", random());'), "71876166 1469203335"),
    (c('printf("%d", rand());'), "1804289383"),
    (c('printf("%p %s %.17g %Lg %zu %" PRId64, NULL, strerror(EILSEQ), exp(1), 1.5L, SIZE_MAX / SIZE_MAX, INT64_MIN);'), "(nil) Invalid or incomplete multibyte or wide character 2.7182818284590451 1.5 1 -9223372036854775808"),
    (c('char w[][3] = {"b1", "a1", "b2", "a2", "b3"}; qsort(w, 5, 3, by); for (int i = 0; i < 5; i++) printf("%s", w[i]);', "int by(const void *a, const void *b) { return *(char *)a - *(char *)b; }"), "a1a2b1b2b3"),
    (c('for (int o; (o = getopt(argc, argv, "ab:")) != -1;) putchar(o); puts(argv[optind]);', run="./a.out x -a -z -b1 2>&1"), "./a.out: invalid option -- 'z'\na?bx\n"),
    (c('puts("second"); fputs("first\\n", stderr);', run="./a.out 2>&1"), "first\nsecond\n"),
    (c('char t[64]; time_t at = 1e9; strftime(t, 64, "%F %k:%M %Z %^a", localtime(&at)); puts(t);', run="TZ=Asia/Tokyo ./a.out"), "2001-09-09 10:46 JST SUN\n"),
    (c('printf("%d %s", !setlocale(LC_ALL, "xx_XX"), setlocale(LC_CTYPE, "C.UTF-8"));', "#include <locale.h>"), "1 C.UTF-8"),
    (c('regex_t r; regcomp(&r, "^a+b$", REG_EXTENDED); printf("%d", regexec(&r, "aab", 0, 0, 0));'), "0"),
    (c("atexit(bye); return 256 + 3;", 'void bye(void) { puts("bye"); } __attribute__((constructor)) void hi(void) { puts("hi"); }', "./a.out; echo $?"), "hi\nbye\n3\n"),
    (c('printf("%d", depth(100000));', "int depth(int n) { return n ? depth(n - 1) + 1 : 0; }"), "100000"),
    (c('static char s[64]; for (int n = 0; n < 40; n++) for (int d = -3; d < 4; d++) { for (int i = 0; i < 64; i++) s[i] = i; move(s + 8 + d, s + 8, n); for (int i = 0; i < n; i++) assert(s[8 + d + i] == 8 + i); } puts("ok");', "void *(*volatile move)(void *, const void *, size_t) = memmove;"), "ok\n"),
    (c('volatile int n = 0; if (setjmp(place) < 300000) leave(++n); printf("%d", n);', "jmp_buf place; void leave(int n) { longjmp(place, n); }", flags="-O2"), "300000"),
    (c('long long a = now(); usleep(30000); printf("%d", now() - a >= 30000);', "long long now() { struct timeval t; gettimeofday(&t, 0); return t.tv_sec * 1000000LL + t.tv_usec; }"), "1"),
    (c('struct utsname u; char h[99]; uname(&u); gethostname(h, 99); printf("%s\\n%s\\n%s\\n", u.sysname, h, getpwuid(getuid())->pw_name);', run="./a.out | cmp - <(uname; uname -n; id -un) && echo same"), "same\n"),
    safe=True,
)  # fmt: skip
def test_the_library(shell, script, output):
    assert shell(script) == output


@cases(
    (c('char d[99]; puts(getcwd(d, 99)); puts(realpath("../a.out", 0));', run="mkdir d; cd d; ../a.out"), "/workspace/d\n/workspace/a.out\n"),
    (c('close(open("f", O_CREAT | O_WRONLY, 0640)); mkdir("d", 0700); symlink("/x", "l"); rename("f", "d/g"); link("d/g", "h");', run="./a.out; stat -c '%a %h' h; readlink l"), "640 2\n/x\n"),
    (c('fopen("none", "r"); printf("%d ", errno); rmdir("p.c"); printf("%m");'), "2 Not a directory"),
    (c('DIR *d = opendir("d"); int n = 0; while (readdir(d)) n++; rewinddir(d); while (readdir(d)) n++; printf("%d", n);', run="mkdir d; touch d/a-rather-long-name-{1..500}; ./a.out"), "1004"),
    (c('FILE *f = tmpfile(); fputs("abcdef", f); fseek(f, -2, SEEK_END); putchar(getc(f)); printf("%ld", ftell(f));'), "e5"),
    (c('int f = open("p.c", O_RDWR); ftruncate(f, 5); char *m = mmap(0, 5, 3, MAP_SHARED, f, 0); *m = 88; munmap(m, 5);', run="./a.out; cat p.c"), "Xdefi"),
    (c('utimes("p.c", (struct timeval[]){{1}, {86400}}); struct stat s; stat("p.c", &s); printf("%d %d", (int)s.st_mtime, S_ISREG(s.st_mode));'), "86400 1"),
    (c('freopen("out", "w", stdout); puts("moved"); printf("%d %d", isatty(1), fcntl(1, F_GETFL) & O_ACCMODE);', run="./a.out; cat out"), "moved\n0 1"),
    (c('glob_t g; glob("*.c", 0, 0, &g); puts(*g.gl_pathv);'), "p.c\n"),
    (c('int p[2]; pipe(p); struct pollfd w = {p[0], POLLIN}; printf("%d", poll(&w, 1, 1)); write(p[1], "x", 1); fd_set s = {0}; FD_SET(p[0], &s); printf("%d", select(9, &s, 0, 0, 0));'), "01"),
    (c('flock(open("l", O_CREAT, 0600), LOCK_EX); printf("%d", flock(open("l", 0), LOCK_EX | LOCK_NB));'), "-1"),
    safe=True,
)  # fmt: skip
def test_files(shell, script, output):
    assert shell(script) == output


@cases(
    (c('puts("buffered"); setenv("A", "b", 1); printf("%d", WEXITSTATUS(system("echo $A; exit 3")));'), "b\nbuffered\n3"),
    (c('char l[9]; FILE *f = popen("seq 2", "r"); while (fgets(l, 9, f)) printf("[%c]", *l); printf("%d", pclose(f));'), "[1][2]0"),
    (c('FILE *f = popen("sort", "w"); fputs("b\\na\\n", f); pclose(f);'), "a\nb\n"),
    (c('dup2(open("out", O_CREAT | O_WRONLY, 0600), 1); chdir("/"); system("pwd");', run="./a.out; echo -; cat out"), "-\n/\n"),
    (c('posix_spawn_file_actions_t a; posix_spawn_file_actions_init(&a); posix_spawn_file_actions_addopen(&a, 0, "p.c", 0, 0); int p, s; posix_spawnp(&p, "head", &a, 0, (char *[]){"head", "-c4", 0}, environ); printf("%d", waitpid(p, &s, 0) == p);'), "#def1"),
    (c('execlp("no-such-program", "x", NULL); perror("exec"); execlp("sh", "sh", "-c", "echo new; exit 4", NULL);', run="./a.out 2>&1; echo $?"), "exec: No such file or directory\nnew\n4\n"),
    (c('open("p.c", O_CLOEXEC); open("p.c", 0); system("head -c1 <&3; head -c2 <&4");'), "#d"),
    safe=True,
)  # fmt: skip
def test_children(shell, script, output):
    assert shell(script) == output


NOTE = "volatile sig_atomic_t got; void note(int number) { got = number; }"


@cases(
    (c('signal(SIGUSR1, note); raise(SIGUSR1); printf("%d", got);', NOTE), "10"),
    (c('signal(SIGALRM, note); ualarm(20000, 0); while (!got) {} printf("%d", got);', NOTE), "14"),
    (c('signal(SIGALRM, note); ualarm(20000, 0); pause(); printf("%d %m", got);', NOTE), "14 Interrupted system call"),
    (c('sigset_t s; sigemptyset(&s); sigaddset(&s, SIGTERM); sigprocmask(SIG_BLOCK, &s, 0); system("kill $PPID"); int n; sigwait(&s, &n); printf("%d", n);'), "15"),
    (c('signal(SIGALRM, leave); if (!sigsetjmp(place, 1)) ualarm(9000, 0), sleep(20); puts("left");', "sigjmp_buf place; void leave(int n) { siglongjmp(place, 1); }"), "left\n"),
    (c('signal(SIGTERM, exit); puts("up"); fflush(stdout); for (;;) {}', run="mkfifo f; ./a.out > f & read < f; kill $!; wait $!; echo $?"), "15\n"),
    (c('for (;;) puts("y");', run="./a.out | head -1; echo ${PIPESTATUS[0]}"), "y\n141\n"),
    (c("assert(argc == 2);", run="./a.out 2> err; echo $?; head -1 err | cut -d: -f1,2,4-"), "134\na.out: p.c: main: Assertion `argc == 2' failed.\n"),
    (c("int *p = 0; *p = 1;", run="./a.out 2> err; echo $?; grep -c 'p.c:.*null pointer' err"), "139\n1\n"),
    (c("char *p = malloc(9); free(p); free(p);", run="./a.out; echo $?"), "134\n"),
    (c("return 1 / (argc - 1);", run="./a.out; echo $?"), "136\n"),
    (c("return main(argc, argv) + 1;", run="./a.out; echo $?"), "139\n"),
    (c("int n = INT_MAX; n += argc;", run="./a.out 2>&1 | cut -d: -f4-", flags="-fsanitize=undefined"), " runtime error: signed integer overflow in an addition\n"),
    (c('printf("%d", fork());', run="./a.out 2>&1"), "shoal: a compiled program cannot fork; use posix_spawn, system, popen or threads\n-1"),
)  # fmt: skip
def test_signals_and_crashes(shell, script, output):
    assert shell(script) == output


START = "pthread_t t[4]; for (intptr_t i = 0; i < 4; i++) pthread_create(t + i, 0, work, (void *)i); "
JOIN = 'void *r; for (int i = 0; i < 4; i++) pthread_join(t[i], &r), printf("%d ", (int)(intptr_t)r); '


@cases(
    (c(START + JOIN + 'printf("%d", n);', "int n; pthread_mutex_t m; void *work(void *i) { for (int k = 0; k < 1000000; k++) pthread_mutex_lock(&m), n++, pthread_mutex_unlock(&m); return i; }"), "0 1 2 3 4000000"),
    (c(START + JOIN, "_Thread_local intptr_t own = 5; void *work(void *i) { own += (intptr_t)i; usleep(1000); return (void *)own; }"), "5 6 7 8 "),
    (c(START + JOIN + "puts(big[3] + 9000000);", 'char *big[4]; void *work(void *i) { strcpy((big[(intptr_t)i] = calloc(1, 1e7)) + 9000000, "grown"); return 0; }'), "0 0 0 0 grown\n"),
    (c(START + "while (turn < 4) {} " + JOIN, "atomic_int turn; void *work(void *i) { while (turn != 3 - (intptr_t)i) {} turn++; pthread_exit(i); }"), "0 1 2 3 "),
    (c('for (int i = 0; i < 300; i++) { pthread_t t; assert(!pthread_create(&t, 0, work, 0)); pthread_detach(t); sem_wait(&s); } puts("ok");', "sem_t s; void *work(void *i) { sem_post(&s); return 0; }"), "ok\n"),
    (c(START + "pthread_exit(0);", 'void *work(void *i) { usleep(9000); putchar(46); return 0; }'), "...."),
    (c(START + "pause();", "void *work(void *i) { if (i) for (;;) {} exit(6); }", "./a.out; echo $?"), "6\n"),
    safe=True,
)  # fmt: skip
def test_threads(shell, script, output):
    assert shell(script) == output


@cases(
    (c('int s = socket(AF_INET, SOCK_STREAM, 0), on = 1; setsockopt(s, SOL_SOCKET, SO_REUSEADDR, &on, 4); struct sockaddr_in a = {AF_INET, htons(8000)}; socklen_t n = sizeof a; bind(s, (void *)&a, n); listen(s, 1); puts("up"); fflush(stdout); int k = accept(s, (void *)&a, &n); char b[999]; recv(k, b, 999, 0); dprintf(k, "HTTP/1.0 200 OK\\r\\n\\r\\n%.5s %s", b, inet_ntoa(a.sin_addr));', run="./a.out | { read; curl -s 127.0.0.1:8000; }"), "GET / 127.0.0.1"),
    (c('struct addrinfo *a; getaddrinfo("localhost", "8001", &(struct addrinfo){.ai_family = AF_INET, .ai_socktype = SOCK_STREAM}, &a); connect(socket(AF_INET, SOCK_STREAM, 0), a->ai_addr, a->ai_addrlen); printf("%m");'), "Connection refused"),
    (c('int s = socket(AF_INET, SOCK_DGRAM, 0); struct sockaddr_in a = {AF_INET, htons(9000), {htonl(INADDR_LOOPBACK)}}; socklen_t n = sizeof a; bind(s, (void *)&a, n); sendto(s, "hi", 3, 0, (void *)&a, n); char b[9]; a.sin_port = 0; recvfrom(s, b, 9, 0, (void *)&a, &n); printf("%s %d", b, ntohs(a.sin_port));'), "hi 9000"),
    (c('int s = socket(AF_UNIX, SOCK_STREAM, 0); struct sockaddr_un a = {AF_UNIX, "s.sock"}, b; socklen_t n = sizeof a; bind(s, (void *)&a, n); getsockname(s, (void *)&b, &n); puts(b.sun_path);'), "s.sock\n"),
)  # fmt: skip
def test_sockets(shell, script, output):
    assert shell(script) == output


@cases(
    (cxx("stdexcept string", 'try { Noisy n; std::stoi("x"); } catch (const std::logic_error &) { puts("caught"); }', 'struct Noisy { ~Noisy() { puts("unwound"); } };'), "unwound\ncaught\n"),
    (cxx("", 'int n = 0; for (int i = 0; i < 200000; i++) try { try { throw i; } catch (...) { throw; } } catch (int) { n++; } printf("%d", n);', flags="-O2"), "200000"),
    (cxx("csetjmp typeinfo", 'if (!setjmp(place)) longjmp(place, 1); A a; try { (void)dynamic_cast<B &>(a); } catch (std::bad_cast &) { puts("bad"); }', "jmp_buf place; struct A { virtual ~A() {} }; struct B : A {};"), "bad\n"),
    (cxx("future stdexcept", 'auto f = std::async(std::launch::async, [] { thread_local Noisy n; throw std::runtime_error("far"); }); try { f.get(); } catch (std::exception &e) { puts(e.what()); }', "struct Noisy { ~Noisy() {} };"), "far\n"),
    (cxx("filesystem fstream", 'namespace fs = std::filesystem; fs::create_directories("a/b"); fs::copy("p.cc", "a/b/c"); for (auto &e : fs::recursive_directory_iterator("a")) puts(e.path().c_str()); printf("%d", (int)fs::remove_all("a"));'), "a/b\na/b/c\n3"),
    (cxx("bits/stdc++.h", "vector<int> v{4, 6}; mt19937 r(1); cout << __gcd(v[0], v[1]) << ' ' << r();", "using namespace std;"), "2 1791095845"),
    safe=True,
)  # fmt: skip
def test_cxx(shell, script, output):
    assert shell(script) == output


def test_an_exception_that_nothing_catches_aborts_with_its_message(shell):
    script = cxx("stdexcept", 'throw std::runtime_error("boom");', run="./a.out 2> err; echo $?; head -2 err")
    assert (
        shell(script) == "134\nterminate called after throwing an instance of 'std::runtime_error'\n  what():  boom\n"
    )
