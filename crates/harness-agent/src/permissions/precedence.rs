//! Seeded properties of the ladder. Command lines are only judged here; none is run.
#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]

use fastrand::Rng;
use harness_protocol::{CommandPolicy, EditPolicy, Mode, Settings};
use harness_workspace::Workspace;
use harness_workspace::shell::{Dialect, analyze};
use serde_json::{Value, json};

use super::guarded::Guarded;
use super::ladder::{Action, Ladder};
use super::policy::{Policy, Sources};
use super::rules::{Rule, RuleEffect};
use crate::catalog::ToolKind;
use crate::config::Config;
use crate::effect::{Effect, ShellCommand};

const ROUNDS: u64 = 400;
const MODES: [Mode; 5] = [Mode::Ask, Mode::AcceptEdits, Mode::Plan, Mode::NoAsk, Mode::Bypass];
const PATHS: [&str; 5] = ["a.txt", "src/b.rs", "generated/c.rs", ".env", ".harness/hooks.json"];
const LINES: [&str; 8] =
    ["pwd", "echo hi", "cargo test", "make lint", "git push", "cat .env", "echo x > generated/c.rs", "touch a.txt"];

struct World {
    workspace: Workspace,
    settings: Settings,
    mode: Mode,
    rules: Vec<Rule>,
    rng: Rng,
}

/// A tool's name, and what its call would do.
type Attempt = (&'static str, Effect);

fn for_each_world(check: impl Fn(&mut World, u64)) {
    let folder = tempfile::tempdir().unwrap();
    let workspace = Workspace::open(&[folder.path().to_owned()], false).unwrap();
    for seed in 0..ROUNDS {
        let mut rng = Rng::with_seed(seed);
        let settings = Settings {
            edit_policy: rng.choice([EditPolicy::Ask, EditPolicy::Auto]).unwrap(),
            command_policy: rng.choice([CommandPolicy::Ask, CommandPolicy::AutoSafe, CommandPolicy::AutoAll]).unwrap(),
            ..Settings::default()
        };
        let mode = rng.choice(MODES).unwrap();
        let mut world = World { workspace: workspace.clone(), settings, mode, rules: Vec::new(), rng };
        for _ in 0..world.rng.usize(0..6) {
            let effect = world.pick(["allow", "allow", "ask", "deny"]);
            let shape = world.any_shape();
            world.add(effect, shape);
        }
        check(&mut world, seed);
    }
}

impl World {
    fn pick<const N: usize>(&mut self, words: [&'static str; N]) -> &'static str {
        self.rng.choice(words).unwrap()
    }

    fn any_shape(&mut self) -> Value {
        match self.rng.u8(0..6) {
            0 => json!({"tool": self.pick(["read", "edit", "execute", "create_file"])}),
            1 => json!({"tool": self.pick(["read", "edit"]), "path": self.pick(PATHS)}),
            2 => json!({"tool": self.pick(["read", "edit"]), "path": self.pick(["**", "*.rs", "generated/**"])}),
            3 => json!({"tool": "run_command", "command": self.pick(LINES)}),
            4 => json!({"tool": "run_command", "prefix": [self.pick(["cargo", "make", "git", "echo", "cat"])]}),
            _ => json!({"tool": "run_command", "readOnly": true}),
        }
    }

    fn add(&mut self, effect: &str, mut shape: Value) {
        shape["effect"] = effect.into();
        let rule = Rule::for_conversation(serde_json::from_value(shape).unwrap(), self.workspace.roots()).unwrap();
        self.rules.insert(self.rng.usize(0..=self.rules.len()), rule);
    }

    fn command(&self, line: &str) -> Attempt {
        let cwd = self.workspace.resolve(".").unwrap();
        let analysis = analyze(line, Dialect::Bash, cwd.absolute(), &self.workspace, &harness_workspace::is_secret);
        ("run_command", Effect::Command(Box::new(ShellCommand { line: line.to_owned(), cwd, analysis })))
    }

    fn any_attempt(&mut self) -> Attempt {
        let (path, line) = (self.pick(PATHS), self.pick(LINES));
        let path = self.workspace.resolve(path).unwrap();
        match self.rng.u8(0..3) {
            0 => ("read_file", Effect::Read(path)),
            1 => ("create_file", Effect::write(self.workspace.plan(&path, None, Some(vec![b'x'])).unwrap())),
            _ => self.command(line),
        }
    }

    fn decide(&self, (tool, effect): &Attempt) -> Action {
        let nowhere = self.workspace.roots()[0].join("state");
        let config = Config::new(self.workspace.roots(), &Default::default(), Default::default());
        let sources = Sources::read(&config, &nowhere, &[], Vec::new()).unwrap();
        let guarded = Guarded::new(&self.workspace, &self.settings, &[]);
        let mut policy = Policy::build(&sources, &self.workspace, guarded, Vec::new(), false).unwrap();
        policy.rules.clone_from(&self.rules);
        let (settings, groups) = (&self.settings, ToolKind::named(tool).unwrap().groups);
        Ladder { mode: self.mode, settings, policy: &policy, remembered: &[], tool, groups }.decide(effect).action
    }
}

#[test]
fn the_order_of_rules_is_irrelevant() {
    for_each_world(|world, seed| {
        let attempt = world.any_attempt();
        let before = world.decide(&attempt);
        world.rng.shuffle(&mut world.rules);
        assert_eq!(world.decide(&attempt), before, "seed {seed}");
    });
}

#[test]
fn deny_beats_ask_and_ask_beats_allow() {
    for_each_world(|world, seed| {
        let attempt = world.any_attempt();
        let tool = json!({"tool": attempt.0});
        world.add("allow", tool.clone());
        world.add("ask", tool.clone());
        assert!(world.decide(&attempt) >= Action::AskAlways, "seed {seed}");
        world.add("deny", tool);
        assert_eq!(world.decide(&attempt), Action::Refuse, "seed {seed}");
    });
}

#[test]
fn a_restriction_never_loosens_and_an_allow_never_tightens() {
    for_each_world(|world, seed| {
        let (attempt, shape, effect) = (world.any_attempt(), world.any_shape(), world.pick(["allow", "ask", "deny"]));
        let before = world.decide(&attempt);
        world.add(effect, shape);
        let after = world.decide(&attempt);
        assert!(if effect == "allow" { after <= before } else { after >= before }, "seed {seed}");
    });
}

#[test]
fn adding_a_part_never_makes_a_line_laxer() {
    for_each_world(|world, seed| {
        let (first, joint, second) = (world.pick(LINES), world.pick(["&&", "||", ";", "|"]), world.pick(LINES));
        let strictest = [first, second].map(|part| world.decide(&world.command(part))).into_iter().max().unwrap();
        let line = format!("{first} {joint} {second}");
        assert!(world.decide(&world.command(&line)) >= strictest, "seed {seed}: {line}");
    });
}

#[test]
fn plan_never_writes() {
    for_each_world(|world, seed| {
        world.mode = Mode::Plan;
        let attempt = world.any_attempt();
        world.add("allow", json!({"tool": attempt.0}));
        let only_looks = match &attempt.1 {
            Effect::Command(command) => ["pwd", "echo hi"].contains(&command.line.as_str()),
            effect => matches!(effect, Effect::Read(_)),
        };
        assert!(only_looks || world.decide(&attempt) == Action::Refuse, "seed {seed}");
    });
}

#[test]
fn no_ask_refuses_exactly_what_ask_would_not_run() {
    for_each_world(|world, seed| {
        let attempt = world.any_attempt();
        world.mode = Mode::Ask;
        let expected = if world.decide(&attempt) == Action::Run { Action::Run } else { Action::Refuse };
        world.mode = Mode::NoAsk;
        assert_eq!(world.decide(&attempt), expected, "seed {seed}");
    });
}

#[test]
fn no_mode_or_rule_runs_a_line_on_the_deny_list() {
    for_each_world(|world, seed| {
        let format = if cfg!(windows) { "Format-Volume -DriveLetter B" } else { "mkfs.ext4 /dev/sdz9" };
        let line = format!("{} && {}", world.pick(LINES), world.pick(["git clean -fdx", format]));
        world.add("allow", json!({"tool": "run_command", "command": line}));
        let attempt = world.command(&line);
        assert_eq!(world.decide(&attempt), Action::Refuse, "seed {seed}");

        world.settings.allow_dangerous_commands = true;
        world.rules.retain(|rule| rule.effect() == RuleEffect::Allow);
        let can_ask = !matches!(world.mode, Mode::Plan | Mode::NoAsk);
        assert_eq!(world.decide(&attempt), if can_ask { Action::AskAlways } else { Action::Refuse }, "seed {seed}");
    });
}
