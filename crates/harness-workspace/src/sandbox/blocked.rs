//! Tells the sandbox's refusals from a command's other failures. The system reports neither, so this reads the output.

use std::path::Path;

use crate::process::{Exit, Finished};

/// What hardly anything but a sandbox causes.
const TELLING: &[&str] = &["read-only file system", "erofs", "\"no new privileges\" flag"];
/// What an ordinary file mode causes too, so it counts only beside a path that the sandbox guards.
const REFUSALS: &[&str] = &[
    "permission denied",
    "operation not permitted",
    "eacces",
    "eperm",
    "resource busy",
    // Node reports a read-only parent in this way.
    "no such file or directory, mkdir",
];
const NO_NETWORK: &[&str] = &[
    "network is unreachable",
    "enetunreach",
    "could not resolve",
    "couldn't resolve",
    "failure in name resolution",
    "nodename nor servname",
    "getaddrinfo",
    "failed to establish a new connection",
    "couldn't connect to server",
    "could not connect to server",
];

/// What the stand-in for git prints.
pub(super) const GIT_REFUSAL: &str =
    "git did not run: it could change files outside the workspace, which the sandbox keeps read-only.";
/// How git says that it left a file of the working tree as it was.
const GIT_SKIPPED: &[&str] = &["error: unable to unlink", "warning: unable to unlink", "error: unable to create file"];

/// The exit code does not count: git itself gives 0 for a checkout that skipped files.
pub(super) fn git_was_blocked(finished: &Finished) -> bool {
    let mut lines = finished.output.lines().chain(finished.stderr.lines());
    matches!(finished.exit, Exit::Code(_))
        && lines.any(|line| line.ends_with(GIT_REFUSAL) || GIT_SKIPPED.iter().any(|start| line.starts_with(start)))
}

pub(super) fn seems_blocked(finished: &Finished, network: bool, leaves_alone: impl Fn(&Path) -> bool) -> bool {
    // A shell answers 126 for a file that is not executable.
    if !matches!(finished.exit, Exit::Code(code) if code != 0 && code != 126) {
        return false;
    }
    finished.output.lines().chain(finished.stderr.lines()).any(|line| {
        let lowercase = line.to_ascii_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| has_phrase(&lowercase, phrase));
        says(TELLING)
            || (!network && says(NO_NETWORK))
            || (says(REFUSALS) && paths_in(line).any(|path| !leaves_alone(path)))
    })
}

fn has_phrase(line: &str, phrase: &str) -> bool {
    line.match_indices(phrase).any(|(start, _)| !line[..start].ends_with(char::is_alphanumeric))
}

/// The paths that may lead out of the working folder, except that of the program which is speaking.
fn paths_in(line: &str) -> impl Iterator<Item = &Path> {
    let message = match line.split_once(": ") {
        Some((speaker, message)) if speaker.contains("/bin/") && !speaker.contains(' ') => message,
        _ => line,
    };
    let words = message.split(|it: char| it.is_whitespace() || "'\"`‘’:,()[]".contains(it));
    words
        .filter(|word| word.starts_with("///") || !word.starts_with("//"))
        .filter(|word| word.starts_with('/') || word.starts_with("../"))
        .map(Path::new)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(code: i32, network: bool, output: &str) -> bool {
        let (output, stderr) = (output.to_owned(), String::new());
        let finished = Finished { exit: Exit::Code(code), output, omitted_bytes: 0, stderr, left_running: false };
        seems_blocked(&finished, network, |path| path.starts_with("/project"))
    }

    #[test]
    fn a_refusal_counts_only_where_the_sandbox_could_have_caused_it() {
        for output in [
            "touch: cannot touch 'x': Read-only file system",
            "/usr/bin/bash: line 1: /etc/x: Permission denied",
            "mkdir: ../x: Operation not permitted",
            "npm error Error: EACCES: permission denied, mkdir '/usr/lib/node_modules/x'",
            "npm error enoent ENOENT: no such file or directory, mkdir '/opt/x'",
            "permission denied while trying to connect to the docker API at unix:///var/run/docker.sock",
        ] {
            assert!(judge(1, true, output) && !judge(0, true, output), "{output}");
        }
        for output in [
            "git@example.com: Permission denied (publickey).",
            "/usr/bin/bash: line 1: /project/x: Permission denied",
            "FAILED test_login - permission denied for https://example.com/a",
            "error in /usr/lib/filePermissions.js",
            "curl: (6) Could not resolve host: example.com",
        ] {
            assert!(!judge(1, true, output), "{output}");
        }
        assert!(!judge(126, true, "bash: /opt/run.sh: Permission denied"));
        assert!(judge(6, false, "curl: (6) Could not resolve host: example.com"));
    }
}
