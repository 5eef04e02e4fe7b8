//! macOS: a Seatbelt profile for `sandbox-exec`, in which a later rule overrides an earlier one.

use std::{
    ffi::{OsStr, OsString},
    io,
    path::{Path, PathBuf},
};

use tokio::process::Command;

use super::{SandboxPolicy, Unavailable, places::Places};

const PROGRAM: &str = "/usr/bin/sandbox-exec";

/// Launch Services, Apple events and launchd would each start a program outside the sandbox.
const BASE: &str = r#"(version 1)
(allow default)
(deny file-write* lsopen appleevent-send job-creation)
(deny process-info* mach-priv-task-port)
(allow process-info* mach-priv-task-port (target same-sandbox))
(allow process-info-listpids)
(allow file-write-data (regex #"^/dev/(null|zero|u?random|tty|ptmx|ttys[0-9]+|dtracehelper|fd/[0-9]+)$"))
(deny network-outbound (remote unix-socket))
(allow network-outbound (literal "/private/var/run/syslog"))
"#;
const NETWORK: &str = "(allow network-outbound (literal \"/private/var/run/mDNSResponder\"))\n";
const NO_NETWORK: &str =
    "(deny network-outbound (remote ip \"*:*\"))\n(deny network-bind network-inbound (local ip \"*:*\"))\n";

const ALLOW_WRITING: &str = "(allow file-write* (subpath PATH))\n";
const ALLOW_SOCKETS: &str = "(allow network-outbound (remote unix-socket (subpath PATH)))\n";
const DENY_RENAMING: &str = "(deny file-write-unlink (literal PATH))\n";
const DENY_WRITING: &str = "(deny file-write* (subpath PATH))\n";
const DENY_SOCKETS: &str = "(deny network-outbound (remote unix-socket (subpath PATH)))\n";
const DENY_READING: &str = "(deny file-read* (subpath PATH))\n";

#[derive(Debug)]
pub(super) struct Confinement {
    places: Places,
    arguments: Vec<OsString>,
}

impl Confinement {
    pub fn available() -> Result<&'static str, Unavailable> {
        let missing = Unavailable::System("This Mac has no /usr/bin/sandbox-exec, which confines commands.");
        Path::new(PROGRAM).is_file().then_some("Seatbelt").ok_or(missing)
    }

    pub fn new(policy: &SandboxPolicy) -> Result<Self, Unavailable> {
        let places = Places::of(policy)?;
        Ok(Self { arguments: arguments(&places, policy.network), places })
    }

    pub fn leaves_alone(&self, path: &Path) -> bool {
        self.places.leave_alone(path)
    }

    pub fn search_path(&self) -> Option<&OsStr> {
        self.places.search_path()
    }

    pub fn command(&self, program: &Path, _cwd: &Path) -> io::Result<Command> {
        #[expect(clippy::disallowed_methods, reason = "a launch goes on with this command")]
        let mut command = Command::new(PROGRAM);
        command.args(&self.arguments).arg(program);
        Ok(command)
    }
}

/// Paths travel as parameters, so no name can change the profile.
fn arguments(places: &Places, network: bool) -> Vec<OsString> {
    let rules: [(&[&str], &[PathBuf]); 5] = [
        (&[ALLOW_WRITING, ALLOW_SOCKETS, DENY_RENAMING], &places.writable),
        (&[DENY_RENAMING], &places.pinned),
        (&[DENY_WRITING], &places.read_only),
        (&[DENY_WRITING, DENY_SOCKETS], &places.sockets),
        (&[DENY_WRITING, DENY_SOCKETS, DENY_READING], &places.hidden),
    ];
    let mut profile = [BASE, if network { NETWORK } else { NO_NETWORK }].concat();
    let mut arguments = Vec::new();
    for (rules, paths) in rules {
        for path in paths {
            let name = format!("P{}", arguments.len());
            profile += &rules.concat().replace("PATH", &format!("(param \"{name}\")"));
            let mut definition = OsString::from(format!("-D{name}="));
            definition.push(path);
            arguments.push(definition);
        }
    }
    arguments.extend(["-p", &profile, "--"].map(OsString::from));
    arguments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_stay_out_of_the_profile_and_hiding_comes_last() {
        let root = "/a \"))(allow default) é";
        let places = Places { writable: vec![root.into()], hidden: vec!["/state".into()], ..Places::default() };
        for network in [true, false] {
            let arguments = arguments(&places, network);
            let [first, last, flag, profile, end] = &arguments[..] else { panic!("{arguments:?}") };
            assert_eq!([first, last, flag, end], [&format!("-DP0={root}"), "-DP1=/state", "-p", "--"]);
            let profile = profile.to_str().unwrap();
            assert!(profile.contains("(allow file-write* (subpath (param \"P0\")))\n"));
            assert!(profile.ends_with("(deny file-read* (subpath (param \"P1\")))\n"));
            assert!(!profile.contains('é'));
            assert_eq!(profile.matches('(').count(), profile.matches(')').count());
            assert_eq!([profile.contains("mDNSResponder"), !profile.contains("(remote ip ")], [network; 2]);
        }
    }
}
