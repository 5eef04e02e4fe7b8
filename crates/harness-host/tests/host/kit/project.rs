//! A scratch workspace with a home of its own, and the commands that run in it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use harness_testkit::{Api, Recorded, Server, Step};
use serde_json::{Value, json};

use super::process::{Output, Process};

/// All that the host gets of the test's own environment. Windows cannot start a program without the later ones.
const INHERITED: &[&str] = &["PATH", "SystemRoot", "SystemDrive", "ComSpec", "PATHEXT", "ProgramFiles", "TEMP", "TMP"];

pub struct Project {
    /// The workspace folder. Its parent is scratch too, for files outside the workspace.
    pub root: PathBuf,
    /// `HARNESS_HOME`.
    pub home: PathBuf,
    /// The API that the host is told to speak.
    pub api: Api,
    env: Vec<(String, OsString)>,
    _scratch: tempfile::TempDir,
}

/// A finished `run`, and what the model was sent. It derefs to the process's output.
pub struct Run {
    output: Output,
    pub requests: Vec<Arc<Recorded>>,
}

impl Project {
    pub fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let base = dunce::canonicalize(scratch.path()).unwrap();
        let (root, user) = (base.join("project"), base.join("user"));
        let home = user.join(".coding-harness");
        [&root, &home].iter().for_each(|folder| std::fs::create_dir_all(folder).unwrap());
        let inherited = INHERITED.iter().filter_map(|&name| Some((name.to_owned(), std::env::var_os(name)?)));
        let project = Self { root, home: home.clone(), api: Api::Chat, env: inherited.collect(), _scratch: scratch };
        project.env("HOME", &user).env("USERPROFILE", &user).env("HARNESS_HOME", home)
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let project = Self::new();
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    #[must_use]
    pub fn speaking(self, api: Api) -> Self {
        Self { api, ..self }
    }

    #[must_use]
    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.env.push((name.to_owned(), value.into()));
        self
    }

    /// `path` is relative to the workspace, and `../user/` is the user's home folder.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// The settings that lead to `server` in this project's API.
    pub fn endpoint(&self, server: &Server) -> Value {
        let (provider, path, api) = match self.api {
            Api::Chat => ("openai", "/v1", "chat"),
            Api::Responses => ("openai", "/v1", "responses"),
            Api::Messages => ("anthropic", "", "auto"),
        };
        json!({"provider": provider, "baseUrl": server.url() + path, "openai.api": api, "model": "scripted"})
    }

    /// Any program, in the workspace and the clean environment.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().envs(self.env.iter().cloned());
        command
    }

    /// The binary with exactly these arguments. Prefer [`Self::command`], which cannot reach a real endpoint.
    pub fn host(&self, arguments: &[&str]) -> Command {
        let host = std::env::var("HARNESS_HOST");
        let mut command = self.program(host.as_deref().unwrap_or(env!("CARGO_BIN_EXE_harness-host")));
        command.args(arguments);
        command
    }

    /// A terminal command, such as `["doctor"]`, pointed at `server`. Its own flags override that. What is
    /// typed into it answers its questions.
    pub fn command(&self, server: &Server, arguments: &[&str]) -> Command {
        let mut command = self.command_for_data(server, arguments);
        command.args((arguments[0] == "run").then_some("--answers-on-stdin"));
        command
    }

    /// Like [`Self::command`], but what is piped into it joins the prompt.
    pub fn command_for_data(&self, server: &Server, arguments: &[&str]) -> Command {
        let mut command = self.host(&arguments[..1]);
        for (key, value) in self.endpoint(server).as_object().unwrap() {
            command.arg("--set").arg(format!("{key}={value}"));
        }
        command.args(&arguments[1..]);
        command
    }

    /// Runs [`Self::command`] to its end, with nothing on stdin.
    pub fn output(&self, server: &Server, arguments: &[&str]) -> Output {
        Process::start(&mut self.command(server, arguments)).finish("")
    }

    /// Every file that the host keeps.
    pub fn saved_files(&self) -> Vec<PathBuf> {
        let entries = ignore::WalkBuilder::new(&self.home).standard_filters(false).build().flatten();
        entries.map(ignore::DirEntry::into_path).filter(|path| path.is_file()).collect()
    }

    /// Runs one task against a script, with nothing on stdin.
    #[track_caller]
    pub fn run(&self, script: Vec<Step>, flags: &[&str]) -> Run {
        self.run_typing("", script, flags)
    }

    /// Runs one task with `typed` on stdin, such as `"y\nn\n"`. Fails if any request was invalid.
    #[track_caller]
    pub fn run_typing(&self, typed: &str, script: Vec<Step>, flags: &[&str]) -> Run {
        let server = Server::start(script);
        let output = Process::start(self.command(&server, &["run", "Do the task."]).args(flags)).finish(typed);
        assert_eq!(server.faults(), [""; 0], "{output:?}");
        Run { output, requests: server.requests() }
    }
}

impl Run {
    /// The tool results in the last request.
    #[track_caller]
    pub fn results(&self) -> Vec<String> {
        self.requests.last().unwrap_or_else(|| panic!("nothing was sent: {:?}", self.output)).tool_results()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        Self { output: self.output.exits(code), ..self }
    }
}

impl std::ops::Deref for Run {
    type Target = Output;

    fn deref(&self) -> &Output {
        &self.output
    }
}
