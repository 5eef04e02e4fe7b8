//! The decisions that follow from rules files, trust and a mode. Nothing is run or written.

use std::sync::Arc;

use harness_protocol::Mode;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::ladder::Action;
use super::policy::PROJECT_RULES;
use super::{ConversationRules, Permissions};
use crate::config::Config;
use crate::effect::Effect;
use crate::home::{self, Home};
use crate::project::Project;

struct Fixture {
    config: Arc<Config>,
    project: Arc<Project>,
    folders: [TempDir; 3],
}

impl Fixture {
    fn new(project_rules: Value) -> Self {
        let folders = [(); 3].map(|()| tempfile::tempdir().unwrap());
        let config = Config::new(&[folders[0].path().to_owned()], &Default::default(), Default::default());
        let project = Project::open(&Home::at(folders[1].path().to_owned()), &config, Arc::default()).unwrap();
        let this = Self { config: Arc::new(config), project: Arc::new(project), folders };
        this.set_rules(project_rules);
        this
    }

    fn set_rules(&self, rules: Value) {
        let text = json!({ "rules": rules }).to_string();
        home::write_private(&self.project.roots[0].join(PROJECT_RULES), text.as_bytes()).unwrap();
    }

    fn load(&self, conversation: &Arc<ConversationRules>) -> Permissions {
        Permissions::load(self.config.clone(), self.project.clone(), conversation.clone(), Vec::new()).unwrap()
    }

    fn creating(&self, paths: &[&str]) -> Effect {
        let workspace = self.config.workspace().unwrap();
        let plan = |path: &&str| workspace.plan(&workspace.resolve(path).unwrap(), None, Some(vec![b'x'])).unwrap();
        Effect::Write(paths.iter().map(plan).collect())
    }

    fn write(&self, permissions: &Permissions, mode: Mode, paths: &[&str]) -> Action {
        permissions.in_mode(mode).decide("create_file", &["edit"], &self.creating(paths)).action
    }
}

#[test]
fn a_write_to_several_files_is_as_strict_as_its_strictest_file() {
    let fixture = Fixture::new(json!([{"effect": "deny", "tool": "edit", "path": "locked/**"}]));
    let permissions = fixture.load(&Arc::default());
    for (mode, paths, expected) in [
        (Mode::AcceptEdits, &["a", "b"], Action::Run),
        (Mode::Ask, &["a", "b"], Action::AskByMode),
        (Mode::AcceptEdits, &["a", ".env"], Action::AskForFile),
        (Mode::Bypass, &["locked/a", "b"], Action::Refuse),
        (Mode::Plan, &["a", "b"], Action::Refuse),
    ] {
        assert_eq!(fixture.write(&permissions, mode, paths), expected, "{mode:?} {paths:?}");
    }
}

#[test]
fn the_network_asks_in_every_mode_that_asks_and_in_plan() {
    let permissions = Fixture::new(json!([])).load(&Arc::default());
    let effect = Effect::Network { url: "https://docs.example".parse().unwrap(), is_redirect: false };
    let decide = |mode| permissions.in_mode(mode).decide("fetch", &["web"], &effect);
    let actions = [Mode::Ask, Mode::AcceptEdits, Mode::Plan, Mode::NoAsk, Mode::Bypass].map(|mode| decide(mode).action);
    assert_eq!(actions, [Action::AskByMode, Action::AskByMode, Action::AskByMode, Action::Refuse, Action::Run]);
    assert!(decide(Mode::Ask).reason.unwrap().contains("docs.example"));
}

#[test]
fn a_projects_allow_rule_counts_only_as_it_was_accepted() {
    let fixture = Fixture::new(json!([{"effect": "allow", "tool": "edit", "path": "a"}]));
    let permissions = fixture.load(&Arc::default());
    assert_eq!(fixture.write(&permissions, Mode::Ask, &["a"]), Action::AskByMode);
    fixture.project.choices.accept(permissions.policy().unaccepted().next().unwrap()).unwrap();
    permissions.refresh().unwrap();
    assert_eq!(fixture.write(&permissions, Mode::Ask, &["a"]), Action::Run);
    fixture.set_rules(json!([{"effect": "allow", "tool": "edit"}]));
    permissions.refresh().unwrap();
    assert_eq!(fixture.write(&permissions, Mode::Ask, &["a"]), Action::AskByMode);
}

#[test]
fn a_removed_restriction_holds_until_the_next_task() {
    let fixture = Fixture::new(json!([{"effect": "deny", "tool": "edit"}]));
    let running = fixture.load(&Arc::default());
    fixture.set_rules(json!([]));
    running.refresh().unwrap();
    assert_eq!(fixture.write(&running, Mode::Bypass, &["a"]), Action::Refuse);
    assert_eq!(fixture.write(&fixture.load(&Arc::default()), Mode::Bypass, &["a"]), Action::Run);
}

#[test]
fn a_choice_for_one_conversation_reaches_no_other_and_no_subagent() {
    let (fixture, conversation) = (Fixture::new(json!([])), Arc::default());
    let permissions = fixture.load(&conversation);
    let effect = fixture.creating(&["a", "b"]);
    let choices = permissions.in_mode(Mode::Ask).choices("create_file", &["edit"], &effect, Action::AskByMode);
    assert_eq!(
        Vec::from_iter(choices.iter().map(|it| it.shown().label)),
        ["every create and edit in this conversation"]
    );
    permissions.keep(&choices[0], false).unwrap();
    assert_eq!(fixture.write(&fixture.load(&conversation), Mode::Ask, &["c"]), Action::Run);
    for other in [fixture.load(&Arc::default()), permissions.for_subagent()] {
        assert_eq!(fixture.write(&other, Mode::Ask, &["c"]), Action::AskByMode);
    }
}

#[test]
fn the_projects_rules_hold_in_another_checkout() {
    let mut fixture = Fixture::new(json!([{"effect": "deny", "tool": "edit", "path": "./locked"}]));
    fixture.config = Arc::new(fixture.config.in_checkout(&[fixture.folders[2].path().to_owned()]).unwrap());
    let permissions = fixture.load(&Arc::default());
    assert_eq!(fixture.write(&permissions, Mode::Bypass, &["locked"]), Action::Refuse);
    assert_eq!(fixture.write(&permissions, Mode::Bypass, &["free"]), Action::Run);
}
