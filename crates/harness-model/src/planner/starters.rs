//! The starter files that the planner can write.

struct Language {
    names: &'static [&'static str],
    extensions: &'static [&'static str],
    /// The program that runs a file as it is.
    runner: Option<&'static str>,
    hello: &'static str,
    fibonacci: &'static str,
}

pub(super) const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

const LANGUAGES: &[Language] = &[
    Language {
        names: &["python"],
        extensions: &["py"],
        runner: Some(PYTHON),
        hello: "def main():\n    print(\"Hello, world!\")\n\n\nif __name__ == \"__main__\":\n    main()\n",
        fibonacci: r#"def fibonacci(count):
    """Yield the first `count` Fibonacci numbers."""
    current, following = 0, 1
    for _ in range(count):
        yield current
        current, following = following, current + following


if __name__ == "__main__":
    print(*fibonacci(10))
"#,
    },
    Language {
        names: &["javascript", "node"],
        extensions: &["js", "mjs", "cjs"],
        runner: Some("node"),
        hello: JS_HELLO,
        fibonacci: JS_FIBONACCI,
    },
    Language { names: &["typescript"], extensions: &["ts"], runner: None, hello: JS_HELLO, fibonacci: JS_FIBONACCI },
    Language {
        names: &["shell", "bash"],
        extensions: &["sh"],
        runner: Some("sh"),
        hello: "#!/bin/sh\necho \"Hello, world!\"\n",
        fibonacci: r#"#!/bin/sh
current=0 following=1
while [ "$current" -lt 50 ]; do
  echo "$current"
  following=$((current + following))
  current=$((following - current))
done
"#,
    },
    Language {
        names: &["ruby"],
        extensions: &["rb"],
        runner: Some("ruby"),
        hello: "puts \"Hello, world!\"\n",
        fibonacci: "numbers = [0, 1]\nnumbers << numbers.last(2).sum while numbers.size < 10\nputs numbers.join(\" \")\n",
    },
    Language {
        names: &["rust"],
        extensions: &["rs"],
        runner: None,
        hello: "fn main() {\n    println!(\"Hello, world!\");\n}\n",
        fibonacci: r#"fn main() {
    let (mut current, mut following) = (0u64, 1);
    for _ in 0..10 {
        println!("{current}");
        (current, following) = (following, current + following);
    }
}
"#,
    },
    Language {
        names: &["go", "golang"],
        extensions: &["go"],
        runner: Some("go run"),
        hello: "package main\n\nimport \"fmt\"\n\nfunc main() {\n\tfmt.Println(\"Hello, world!\")\n}\n",
        fibonacci: "package main\n\nimport \"fmt\"\n\nfunc main() {\n\tcurrent, following := 0, 1\n\
            \tfor i := 0; i < 10; i++ {\n\t\tfmt.Println(current)\n\
            \t\tcurrent, following = following, current+following\n\t}\n}\n",
    },
    Language {
        names: &["c"],
        extensions: &["c", "cpp"],
        runner: None,
        hello: "#include <stdio.h>\n\nint main(void) {\n    puts(\"Hello, world!\");\n    return 0;\n}\n",
        fibonacci: r#"#include <stdio.h>

int main(void) {
    int current = 0, following = 1;
    for (int i = 0; i < 10; i++) {
        printf("%d\n", current);
        following += current;
        current = following - current;
    }
    return 0;
}
"#,
    },
];

const JS_HELLO: &str = "console.log(\"Hello, world!\");\n";
const JS_FIBONACCI: &str = r#"const numbers = [0, 1];
while (numbers.length < 10) {
  numbers.push(numbers[numbers.length - 1] + numbers[numbers.length - 2]);
}
console.log(numbers.join(" "));
"#;
const HTML: &str = r#"<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <title>Hello</title>
  </head>
  <body>
    <h1>Hello, world!</h1>
  </body>
</html>
"#;

pub(super) struct Starter {
    pub content: String,
    /// What the content is, to finish "I will create it as …".
    pub summary: &'static str,
    pub command: Option<String>,
}

pub(super) fn extension_named_in(wish: &str) -> Option<&'static str> {
    let is_named = |name: &&str| wish.split_whitespace().any(|word| word.eq_ignore_ascii_case(name));
    LANGUAGES.iter().find(|language| language.names.iter().any(is_named)).map(|language| language.extensions[0])
}

pub(super) fn starter(path: &str, wish: &str) -> Starter {
    let (stem, extension) = path.rsplit(['/', '\\']).next().and_then(|name| name.rsplit_once('.')).unwrap_or_default();
    let Some(language) = LANGUAGES.iter().find(|language| language.extensions.contains(&extension)) else {
        let content = match extension {
            "html" => HTML.to_owned(),
            "json" => "{}\n".to_owned(),
            "css" => "body {\n  font-family: system-ui, sans-serif;\n}\n".to_owned(),
            "md" => format!("# {stem}\n"),
            "txt" => "Hello, world!\n".to_owned(),
            _ => String::new(),
        };
        let summary = if content.is_empty() { "an empty file" } else { "a minimal starter file" };
        return Starter { content, summary, command: None };
    };
    let (content, summary) = match wish.contains("fib") {
        true => (language.fibonacci, "a program that prints the first ten Fibonacci numbers"),
        false => (language.hello, "a starter program that prints a greeting"),
    };
    // A name that a shell would read as anything but one word is not put into a command.
    let is_one_word = !path.starts_with('-') && path.chars().all(|c| c.is_alphanumeric() || "._-/".contains(c));
    let command = language.runner.filter(|_| is_one_word).map(|runner| format!("{runner} {path}"));
    Starter { content: content.to_owned(), summary, command }
}
