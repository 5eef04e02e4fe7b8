use fastrand::Rng;
use harness_workspace::shell::Dialect;

use super::{bash, judge, lines, project};

fn pick<'l>(random: &mut Rng, choices: &'l [impl AsRef<str>]) -> &'l str {
    choices[random.usize(..choices.len())].as_ref()
}

#[test]
fn a_line_with_a_writing_command_is_never_read_only() {
    const SHAPES: &[&str] = &[
        "§\n¶",
        "¶\n§",
        "¶; §",
        "¶ && §",
        "¶ || §",
        "¶ | §",
        "¶ & §",
        "(¶\n)\n§",
        "{ §\n¶\n}",
        "echo \"$(¶\n)\"; §",
        "cat <(¶\n); §",
        "if §\nthen ¶\nfi",
        "for x in a; do §\n¶\ndone",
        "while ¶\ndo §\ndone",
    ];
    let project = project();
    let readers: Vec<_> = lines("bash read-only").into_iter().filter(|line| !line.contains("git ")).collect();
    // Whether a line that only looks outside is proved depends on the folder that the other lines leave it in.
    let writers: Vec<_> =
        lines("bash asks").into_iter().filter(|line| line.contains(" m") || line.ends_with("sh")).collect();
    let mut random = Rng::with_seed(4);
    for _ in 0..2000 {
        let mut line = pick(&mut random, &writers).to_owned();
        for _ in 0..random.usize(1..4) {
            line = pick(&mut random, SHAPES).replace('§', pick(&mut random, &readers)).replace('¶', &line);
        }
        assert!(!bash(&project, &line).is_read_only(), "{line}");
    }
}

#[test]
fn random_text_always_gives_a_part() {
    const PIECES: &[&str] = &[
        " ",
        " ",
        " ",
        "\n",
        "\r",
        "\0",
        "\\",
        "'",
        "\"",
        "`",
        "$",
        "$(",
        "${",
        "(",
        ")",
        "{",
        "}",
        "[",
        "]",
        "<",
        ">",
        "<<",
        "|",
        "&",
        ";",
        "#",
        "*",
        "?",
        "~",
        ",",
        "=",
        "-",
        "--",
        "/",
        ".",
        "!",
        "2",
        "é",
        "𝄞",
        "E",
        "s/",
        "-é",
        "cat ",
        "echo ",
        "sed ",
        "rm -r ",
        "cd ",
        "sh -c ",
        "for x in ",
        "do ",
        "done",
        "git ",
        "cp ",
        "test ",
    ];
    let project = project();
    let known = [lines("bash asks"), lines("bash danger"), lines("powershell danger")].concat();
    let mut random = Rng::with_seed(4);
    for round in 0..6000 {
        let mut line = if round % 2 == 0 { pick(&mut random, &known).to_owned() } else { String::new() };
        for _ in 0..random.usize(..12) {
            line.insert_str(line.floor_char_boundary(random.usize(..=line.len())), pick(&mut random, PIECES));
        }
        for dialect in [Dialect::Bash, Dialect::PowerShell] {
            assert!(!judge(&project, &line, dialect).parts.is_empty(), "{line:?}");
        }
    }
}
