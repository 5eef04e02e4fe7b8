use harness_workspace::process::digest;

const BUDGET: usize = 24 << 10;

/// What programs print for one step that went well, and for one that did not. `#` is a number, and `@` a name.
const REPORTS: &[(&str, &str)] = &[
    ("test tests::@ ... ok\n", "test tests::totals ... FAILED\n"),
    (
        "   Compiling @ v0.#.0\n",
        "error[E0308]: mismatched types\n --> src/a.rs:1:2\n  |\n1 | f(2)\n  |   ^ expected `&str`\n",
    ),
    ("test_a.py::test_@ PASSED                [ 14%]\n", "test_a.py::test_totals FAILED           [ 50%]\n"),
    ("tests/test_@.py ....s.....            [ 14%]\n", "tests/test_totals.py ....F..          [ 50%]\n"),
    ("test_@ (a.Case.test_@) ... ok\n", "test_totals (a.Case.test_totals) ... ERROR\n"),
    (
        "# Subtest: error @\nok # - error @\n  ---\n  duration_ms: 0.#\n  ...\n",
        "not ok 7 - totals\n  ---\n  duration_ms: 1.5\n  expected: 5\n  actual: 4\n",
    ),
    ("✔ fails on @ (0.#ms)\n", "✖ totals (1.2ms)\n  AssertionError [ERR_ASSERTION]: 4 == 5\n"),
    ("=== RUN   Test@\n--- PASS: Test@ (0.00s)\n", "    a_test.go:9: got 4, want 5\n--- FAIL: TestTotals (0.00s)\n"),
    ("npm http fetch GET 200 http://localhost/@ #ms (cache miss)\n", "npm error code E404\n"),
    (
        "Collecting @\n  Downloading @-#.whl (# kB)\n     ━━━━━━━━━━ #/# kB\n",
        "  Building wheel for bad (pyproject.toml): finished with status 'error'\n",
    ),
    (
        "cc -Werror -c -o @.o @.c\n",
        "a.c: In function ‘f’:\na.c:3:14: error: ‘missing’ undeclared\n    3 |   return missing;\n",
    ),
    ("ok # - @\n", "a value that a test printed: 4\n"),
];

fn repeated(template: &str, count: usize) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let step = |number: usize| {
        let name: String = (0..8).map(|_| random.lowercase()).collect();
        template.replace("# Sub", "\0").replace('#', &number.to_string()).replace('@', &name).replace('\0', "# Sub")
    };
    (0..count).map(step).collect()
}

#[test]
fn what_stands_out_among_thousands_of_routine_lines_is_all_that_is_left() {
    for (routine, failure) in REPORTS {
        for count in [100, 3000] {
            let text = format!("start\n{0}{failure}{0}summary\n", repeated(routine, count));
            let short = digest(&text, BUDGET);
            assert!(text.len() <= 4096 || short.len() < 1500, "{short}");
            assert!(short.starts_with("start\n") && short.contains(failure) && short.ends_with("summary\n"), "{short}");
        }
    }
}

#[test]
fn errors_outlast_unknown_lines_warnings_and_their_own_repeats() {
    let failure = "Traceback (most recent call last):\n  File \"a.py\", line 3\nKeyError: 'total'\n";
    for noise in ["@ is fine\n", "@.c:#:7: warning: unused variable\n  int @;\n", "error: no route to shard #\n"] {
        let text = format!("start\n{0}the cause\n{failure}{0}summary\n", repeated(noise, 3000));
        let short = digest(&text, BUDGET);
        assert!(short.starts_with("start\n") && short.ends_with("summary\n"), "{short}");
        assert!(short.contains(&format!("the cause\n{failure}")), "{short}");
    }
}

#[test]
fn data_and_code_that_fit_are_left_whole() {
    for line in ["#,@,#\n", "    ok = check(@)\n", "+    let error = @();\n", "src/@.rs:#: Building the index\n"] {
        let text = repeated(line, 400);
        assert_eq!(digest(&text, BUDGET), text);
    }
}

#[test]
fn any_text_fits_its_budget_and_keeps_its_order() {
    let pieces = ["ok 1 - passes well\n", "error: é", "warning ", "\n", "✖", "Compiling a\n", "x", "  ---\n"];
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let text: String =
            (0..random.usize(..40)).map(|_| pieces[random.usize(..pieces.len())].repeat(random.usize(..80))).collect();
        let budget = random.usize(200..8000);
        let short = digest(&text, budget);
        assert!(short.len() <= budget, "seed {seed}");
        let mut rest = text.as_str();
        for line in short.lines().filter(|line| !line.starts_with("[… ")) {
            rest = rest.split_once(line).unwrap_or_else(|| panic!("seed {seed}: {line}")).1;
        }
    }
}

#[test]
fn the_heading_of_a_pass_is_folded_whatever_it_says_and_that_of_a_failure_is_kept() {
    let passes = repeated("% @ throws an error\nok # should throw\nok # fails on @\n", 400).replace('%', "#");
    let failure = "# adds up\nnot ok 7 totals\n#   got: 4\n#   expected: 5\n";
    let text = format!("TAP version 13\n{passes}{failure}{passes}# fail  1\n");
    let short = digest(&text, BUDGET);
    assert!(short.len() < 600 && short.contains(failure) && short.ends_with("# fail  1\n"), "{short}");
}
