"""date, against what the real tools print."""

from tables import cases


@cases(
    ('for d in \'2024-01-31 +1 month\' \'2024-03-01 -1 day\' \'2024-03-01 2 weeks ago\' \'Mar 5 2024 3pm\' \'5 March 2024 10:00:01.5\' 03/05/24 20240305 \'2024-03-05T10:00:00+02:00\' \'Tue, 05 Mar 2024 10:00:00 GMT\' \'Tue Mar  5 10:00:00 EST 2024\' \'2024-03-05 10:00 +1 hour\' \'2024-03-05 next year\' \'2024-03-05 yesterday\' \'2024-03-05 12:00am\' \'05-Mar-2024\' \'March 5, 2024\' \'2024/03/05 1230\' \'2024-03-05 10:00:00 UTC + 90 minutes\' \'20240305T101500Z\' @-1.5 \'TZ="Asia/Tokyo" 2024-03-05 09:00\'; do date -d "$d" \'+%F %T.%3N\'; done', '2024-03-02 00:00:00.000\n2024-02-29 00:00:00.000\n2024-02-16 00:00:00.000\n2024-03-05 15:00:00.000\n2024-03-05 10:00:01.500\n2024-03-05 00:00:00.000\n2024-03-05 00:00:00.000\n2024-03-05 08:00:00.000\n2024-03-05 10:00:00.000\n2024-03-05 15:00:00.000\n2024-03-05 10:00:00.000\n2025-03-05 00:00:00.000\n2024-03-04 00:00:00.000\n2024-03-05 00:00:00.000\n2024-03-05 00:00:00.000\n2024-03-05 00:00:00.000\n2024-03-05 12:30:00.000\n2024-03-05 11:30:00.000\n1969-12-31 23:59:58.500\n2024-03-05 00:00:00.000\n'),
    ("date -d @1709633000 '+%c|%D|%r|%k|%l|%P|%^a|%_m|%-H|%5d|%10B|%q|%U|%W|%C|%g|%::z|%%|%Q'; date -d @0 --rfc-3339=ns; date -d @0 -Im", 'Tue Mar  5 10:03:20 2024|03/05/24|10:03:20 AM|10|10|am|TUE| 3|10|00005|     March|1|09|10|20|24|+00:00:00|%|%Q\n1970-01-01 00:00:00.000000000+00:00\n1970-01-01T00:00+00:00\n'),
    ("TZ=Europe/London date -d '2024-03-30 12:00 1 day'; TZ=EST5 date -d @0; TZ=America/New_York date -d '2024-03-09 + 2 days'; TZ=Asia/Kolkata date -d @0 +%z", 'Sun Mar 31 12:00:00 BST 2024\nWed Dec 31 19:00:00 EST 1969\nMon Mar 11 00:00:00 EDT 2024\n+0530\n'),
    ("date -d 'next friday' +%a; date -d 'last monday' +%a%T; [ $(date -d tomorrow +%s) -gt $(date +%s) ] && echo later; printf '@0\\n@86400\\n' | date -f - +%F", 'Fri\nMon00:00:00\nlater\n1970-01-01\n1970-01-02\n'),
    ('date -d 2024-02-30 2>&1; echo $?', 'date: invalid date ‘2024-02-30’\n1\n'),
    ('date -d nonsense 2>&1; echo $?', 'date: invalid date ‘nonsense’\n1\n'),
    safe=True,
)  # fmt: skip
def test_date(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "TZ=EST5EDT,M3.2.0,M11.1.0 date -d @1720000000; TZ=CET-1CEST,M3.5.0,M10.5.0/3 date -d '2024-01-01 10:00' +%s%Z",
        "Wed Jul  3 05:46:40 EDT 2024\n1704099600CET\n",
    ),
    safe=True,
)
def test_posix_rules_with_summer_time(shell, script, output):
    assert shell(script) == output


@cases(
    ("date -d '2020-01-02 03:04:05,25' +%T.%N; date -d @-1.5 +%s.%N; date -d '2020-01-02 12:00 A' +%R; date -d '2020-01-02 12:00 Y' +%F", '03:04:05.250000000\n-2.500000000\n11:00\n2020-01-03\n'),
    safe=True,
)  # fmt: skip
def test_fractions_and_military_zones(shell, script, output):
    assert shell(script) == output
