//! macOS: a Seatbelt profile for `sandbox-exec`, in which a later rule overrides an earlier one.

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
};

use tokio::process::Command;

use super::{Policy, Unavailable, places::Places};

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
const NO_NETWORK: &str = "(deny network-outbound (remote ip))\n(deny network-bind network-inbound (local ip))\n";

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

    pub fn new(policy: &Policy) -> Result<Self, Unavailable> {
        let places = Places::of(policy)?;
        Ok(Self { arguments: arguments(&places, policy.network), places })
    }

    pub fn leaves_alone(&self, path: &Path) -> bool {
        self.places.leave_alone(path)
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
    let rules: [(&str, &str, &[PathBuf]); 6] = [
        ("allow file-write* network-outbound", "subpath", &places.writable),
        ("deny file-write-unlink", "literal", &places.writable),
        ("deny file-write-unlink", "literal", &places.pinned),
        ("deny file-write*", "subpath", &places.read_only),
        ("deny file-write* network-outbound", "subpath", &places.sockets),
        ("deny file-read* file-write* network-outbound", "subpath", &places.hidden),
    ];
    let mut profile = [BASE, if network { NETWORK } else { NO_NETWORK }].concat();
    let mut arguments = Vec::new();
    for (rule, filter, paths) in rules {
        for path in paths {
            let name = format!("P{}", arguments.len());
            profile += &format!("({rule} ({filter} (param \"{name}\")))\n");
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
            let [first, _, last, flag, profile, end] = &arguments[..] else { panic!("{arguments:?}") };
            assert_eq!([first, last, flag, end], [&format!("-DP0={root}"), "-DP2=/state", "-p", "--"]);
            let profile = profile.to_str().unwrap();
            assert!(profile.contains("(allow file-write* network-outbound (subpath (param \"P0\")))\n"));
            assert!(profile.ends_with("(deny file-read* file-write* network-outbound (subpath (param \"P2\")))\n"));
            assert!(!profile.contains('é'));
            assert_eq!(profile.matches('(').count(), profile.matches(')').count());
            assert_eq!([profile.contains("mDNSResponder"), !profile.contains("(remote ip)")], [network; 2]);
        }
    }
}
