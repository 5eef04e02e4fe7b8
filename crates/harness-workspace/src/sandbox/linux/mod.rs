//! Linux: Landlock always, a private view of the file system where namespaces are permitted, and seccomp for the network.
//!
//! Everything is prepared in the host. Between fork and exec there are only system calls, and nothing allocates.

mod network;
mod rules;
mod view;

use std::{
    ffi::{CString, OsStr},
    io,
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
    path::{Path, PathBuf},
    sync::Arc,
};

use rustix::thread::{self, CapabilitySet};
use seccompiler::BpfProgram;
use tempfile::TempDir;
use tokio::process::Command;

use self::{rules::LandlockRules, view::View};
use super::{SandboxPolicy, Unavailable, places::Places};

/// What root needs in order to own and unpack files. The rest would let it step around the sandbox.
const KEPT_CAPABILITIES: CapabilitySet = CapabilitySet::CHOWN
    .union(CapabilitySet::DAC_OVERRIDE)
    .union(CapabilitySet::FOWNER)
    .union(CapabilitySet::FSETID)
    .union(CapabilitySet::KILL)
    .union(CapabilitySet::SETGID)
    .union(CapabilitySet::SETUID)
    .union(CapabilitySet::NET_BIND_SERVICE);

#[derive(Debug)]
pub(super) struct Confinement {
    places: Places,
    view: Option<Arc<View>>,
    rules: LandlockRules,
    network_filter: Option<BpfProgram>,
    /// Stands in for a temp folder in which Landlock alone cannot allow new files.
    temp: Option<TempDir>,
}

impl Confinement {
    pub fn available() -> Result<&'static str, Unavailable> {
        LandlockRules::available().map(|()| "Landlock")
    }

    pub fn new(policy: &SandboxPolicy) -> Result<Self, Unavailable> {
        let places = Places::of(policy)?;
        let view = View::permitted(&places);
        let temp = std::env::temp_dir().canonicalize().ok();
        let temp = temp.filter(|temp| view.is_none() && places.hidden.iter().any(|path| path.starts_with(temp)));
        let temp = temp.map(private_folder_in).transpose().map_err(setup)?;
        let rules = LandlockRules::new(&places, view.is_some(), policy.network)?;
        let network_filter = (!policy.network).then(network::filter).transpose().map_err(setup)?;
        Ok(Self { places, view, rules, network_filter, temp })
    }

    pub fn leaves_alone(&self, path: &Path) -> bool {
        let is_beside_hidden = || path.parent().is_some_and(|folder| holds_any(folder, &self.places.hidden));
        self.places.leave_alone(path) && (self.view.is_some() || !is_beside_hidden())
    }

    pub fn search_path(&self) -> Option<&OsStr> {
        self.places.search_path()
    }

    pub fn command(self: &Arc<Self>, program: &Path, cwd: &Path) -> io::Result<Command> {
        #[expect(clippy::disallowed_methods, reason = "a launch goes on with this command")]
        let mut command = Command::new(program);
        command.envs(self.temp.iter().map(|temp| ("TMPDIR", temp.path())));
        let (this, cwd) = (Arc::clone(self), c_path(&std::path::absolute(cwd)?)?);
        let mut trees = Vec::with_capacity(self.places.writable.len());
        let enter = move || {
            if let Some(view) = &this.view {
                view.enter(&mut trees)?;
                // The working folder still lies on the mount that the view has covered.
                rustix::process::chdir(&*cwd)?;
            }
            drop_privileges()?;
            this.rules.enforce()?;
            let filtered = this.network_filter.as_deref().map_or(Ok(()), seccompiler::apply_filter);
            filtered.map_err(|_| io::Error::last_os_error())
        };
        #[expect(unsafe_code, reason = "a process can only confine itself")]
        // SAFETY: `enter` makes system calls on prepared data. It neither allocates nor locks.
        unsafe {
            command.pre_exec(enter)
        };
        Ok(command)
    }
}

fn private_folder_in(folder: PathBuf) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix("harness-").permissions(PermissionsExt::from_mode(0o700)).tempdir_in(folder)
}

fn drop_privileges() -> io::Result<()> {
    let mut sets = thread::capabilities(None)?;
    for set in [&mut sets.effective, &mut sets.permitted, &mut sets.inheritable] {
        *set &= KEPT_CAPABILITIES;
    }
    thread::set_capabilities(None, sets)?;
    // This keeps root from getting them back with its next program.
    Ok(thread::set_no_new_privs(true)?)
}

fn holds_any(folder: &Path, paths: &[PathBuf]) -> bool {
    paths.iter().any(|path| path.starts_with(folder))
}

fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

fn checked(result: libc::c_long) -> io::Result<()> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn setup(error: impl std::error::Error + Send + Sync + 'static) -> Unavailable {
    Unavailable::Setup(error.into())
}
