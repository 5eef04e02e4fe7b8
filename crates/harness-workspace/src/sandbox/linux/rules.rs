//! The Landlock rules. They also keep a command from inspecting other processes, and from changing its mounts.

use std::{
    io,
    os::fd::{AsRawFd, OwnedFd},
    path::{Path, PathBuf},
};

use landlock::{
    ABI, Access, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, Scope,
};
use rustix::fs::{FileType, Mode, OFlags};

use super::{Places, Unavailable, checked, holds_any, setup};

const NO_LANDLOCK: &str = "The sandbox needs Linux 5.19 or later with Landlock turned on. \
    In a container, the runtime must allow it too.";
const NO_TRUNCATE: &str = "Where user namespaces are not permitted, the sandbox needs Linux 6.2 or later.";

const DEVICES: &[&str] =
    &["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts"];
const USER_LOOKUP: &[&str] = &["/run/systemd/userdb", "/var/lib/sss/pipes"];
const HOST_LOOKUP: &[&str] = &["/run/systemd/resolve", "/run/nscd", "/run/avahi-daemon"];

#[derive(Debug)]
pub(super) struct LandlockRules(OwnedFd);

impl LandlockRules {
    /// Before `Refer`, Landlock refused every move between folders, which builds need.
    pub fn available() -> Result<(), Unavailable> {
        supports(AccessFs::Refer).then_some(()).ok_or(Unavailable::System(NO_LANDLOCK))
    }

    pub fn new(places: &Places, has_view: bool, network: bool) -> Result<Self, Unavailable> {
        if !has_view && !supports(AccessFs::Truncate) {
            return Err(Unavailable::System(NO_TRUNCATE));
        }
        let hidden = if has_view { &[][..] } else { &places.hidden };
        let ruleset: Option<OwnedFd> = build(&places.writable, hidden, network).map_err(setup)?.into();
        ruleset.map(Self).ok_or(Unavailable::System(NO_LANDLOCK))
    }

    pub fn enforce(&self) -> io::Result<()> {
        #[expect(unsafe_code, reason = "the library's call consumes the rules, which every command shares")]
        // SAFETY: the call takes no pointer, and the descriptor is open.
        checked(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, self.0.as_raw_fd(), 0) })
    }
}

fn supports(access: AccessFs) -> bool {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(access).is_ok()
}

/// What this kernel does not know is left out.
fn build(writable: &[PathBuf], hidden: &[PathBuf], network: bool) -> Result<RulesetCreated, RulesetError> {
    let handled = AccessFs::from_all(ABI::V9) & !(AccessFs::Execute | AccessFs::ReadDir | AccessFs::IoctlDev);
    let mut ruleset = Ruleset::default().handle_access(handled)?.scope(Scope::AbstractUnixSocket)?.create()?;
    // Root could read anything from a disk's device.
    let unreadable = [hidden, &["/dev".into()]].concat();
    allow(&mut ruleset, Path::new("/"), AccessFs::ReadFile.into(), &unreadable)?;
    for place in writable {
        allow(&mut ruleset, place, handled & !(AccessFs::MakeBlock | AccessFs::MakeChar), hidden)?;
    }
    for device in DEVICES {
        allow(&mut ruleset, Path::new(device), AccessFs::ReadFile | AccessFs::WriteFile, &[])?;
    }
    for service in USER_LOOKUP.iter().chain(HOST_LOOKUP.iter().filter(|_| network)) {
        allow(&mut ruleset, Path::new(service), AccessFs::ResolveUnix.into(), &[])?;
    }
    Ok(ruleset)
}

/// A rule covers all that lies below it, so a folder that holds an exception is allowed entry by entry.
fn allow(
    ruleset: &mut RulesetCreated,
    path: &Path,
    access: BitFlags<AccessFs>,
    exceptions: &[PathBuf],
) -> Result<(), RulesetError> {
    if exceptions.iter().any(|exception| exception == path) {
        return Ok(());
    }
    if holds_any(path, exceptions) {
        let mut entries = path.read_dir().into_iter().flatten().flatten();
        return entries.try_for_each(|entry| allow(ruleset, &entry.path(), access, exceptions));
    }
    let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let Ok(file) = rustix::fs::open(path, flags, Mode::empty()) else { return Ok(()) };
    let access = match rustix::fs::fstat(&file).map(|stat| FileType::from_raw_mode(stat.st_mode)) {
        Ok(FileType::Directory) => access,
        Ok(FileType::Symlink) | Err(_) => return Ok(()),
        Ok(_) => access & AccessFs::from_file(ABI::V9),
    };
    ruleset.add_rule(PathBeneath::new(file, access)).map(drop)
}
