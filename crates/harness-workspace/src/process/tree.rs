//! A process with all its descendants: a session on Unix, a job on Windows.

use std::{io, process::ExitStatus};

use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

#[cfg(unix)]
use super::watchdog::Registration;

/// Dropping it ends every process in it.
pub(super) struct ProcessTree {
    child: Box<dyn ChildWrapper>,
    #[cfg(unix)]
    watch: Registration,
    released: bool,
}

impl ProcessTree {
    pub fn spawn(command: Command) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        command.wrap(KillOnDrop);
        #[cfg(unix)]
        {
            let mut watch = Registration::mark(command.command_mut())?;
            // A session of its own also takes away the terminal, so nothing can prompt on /dev/tty.
            let child = command.wrap(process_wrap::tokio::ProcessSession).spawn()?;
            watch.follow_group(child.id());
            Ok(Self { child, watch, released: false })
        }
        #[cfg(windows)]
        {
            const CREATE_NO_WINDOW: u32 = 0x0800_0000;
            let flags = process_wrap::tokio::CreationFlags(CREATE_NO_WINDOW);
            Ok(Self { child: command.wrap(flags).wrap(process_wrap::tokio::JobObject).spawn()?, released: false })
        }
    }

    pub fn take_stdin(&mut self) -> Option<ChildStdin> {
        self.child.stdin().take()
    }

    pub fn take_streams(&mut self) -> Option<(ChildStdin, ChildStdout, ChildStderr)> {
        Some((self.take_stdin()?, self.child.stdout().take()?, self.child.stderr().take()?))
    }

    /// Waits for the first process alone.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.inner_mut().wait().await
    }

    /// Asks the processes to end, so that they can remove lock files. Windows has no such request, so there they are killed.
    pub fn ask_to_end(&mut self) {
        // The only failure is that they have ended already.
        #[cfg(unix)]
        let _ = self.child.signal(rustix::process::Signal::TERM.as_raw());
        #[cfg(windows)]
        self.kill_group();
    }

    /// A job still counts its first process and that one's console for a moment after they have ended.
    #[cfg(windows)]
    pub async fn emptied(&mut self) {
        while matches!(self.child.try_wait(), Ok(None)) {
            tokio::time::sleep(std::time::Duration::from_millis(1)).await;
        }
    }

    /// Kills the process group or job, and says whether it is known to have had a member.
    pub fn kill_group(&mut self) -> bool {
        let is_known = cfg!(unix) || matches!(self.child.try_wait(), Ok(None));
        self.child.start_kill().is_ok() && is_known
    }

    /// Also kills the descendants that left the group. None can leave a job.
    pub fn kill_all(&mut self) {
        self.kill_group();
        #[cfg(unix)]
        self.watch.kill_marked();
        self.released = true;
    }

    /// Lets a daemon that has detached, such as a build server, run until the host ends.
    pub fn release(&mut self) {
        self.released = true;
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        if !self.released {
            self.kill_all();
        }
    }
}
