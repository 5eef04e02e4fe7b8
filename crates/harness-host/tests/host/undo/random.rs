//! Random edits, commands and edits by the user, and then a rewind to every step.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use fastrand::Rng;

use super::*;

const NAMES: [&str; 5] = ["a", "b", "c é", "d/e", "d/f/g"];

/// Plays the model, and the user between its steps.
struct Player {
    root: PathBuf,
    random: Rng,
    user_edits: bool,
    /// The tree before each call.
    trees: Vec<Tree>,
    count: usize,
}

impl Player {
    /// A line that has never been written before.
    fn line(&mut self, author: &str) -> String {
        self.count += 1;
        format!("{author}-{}-", self.count)
    }

    fn lines_of(&self, path: &str) -> Vec<String> {
        std::fs::read_to_string(self.root.join(path)).unwrap_or_default().lines().map(str::to_owned).collect()
    }

    fn edit_as_user(&mut self) {
        let path = self.random.choice(NAMES).unwrap();
        let (mut lines, line) = (self.lines_of(path), self.line("user"));
        lines.insert(self.random.usize(..=lines.len()), line);
        // The folder may be gone, and then the user writes nothing.
        let _ = std::fs::write(self.root.join(path), lines.join("\n") + "\n");
    }

    fn reply(&mut self) -> Answer {
        while self.user_edits && self.random.bool() {
            self.edit_as_user();
        }
        if self.random.u8(..5) == 0 {
            return done();
        }
        self.trees.push(tree(&self.root));
        let ([path, other], new) = ([(); 2].map(|()| self.random.choice(NAMES).unwrap()), self.line("agent"));
        let old = self.random.choice(self.lines_of(path).iter().collect::<Vec<_>>()).cloned().unwrap_or_default();
        match self.random.u8(..12) {
            0..3 => Answer::call("replace_in_file", json!({"path": path, "old_text": old, "new_text": new})),
            3 => write_call(path, &format!("{new}\n")),
            4 => Answer::call("delete_file", json!({"path": path})),
            5 => read_call(path),
            6 => command(&format!("echo {new} >>'{path}'")),
            7 => command(&format!("mv '{path}' '{other}'")),
            8 => command(&format!("chmod 7{}0 '{path}'", self.random.u8(..8))),
            9 => command(&format!("ln -s nowhere {new}link; mkdir -p d/f {new}empty")),
            10 => command(&format!("mv d {new}moved")),
            _ => command(&format!("cp '{path}' '{other}'; echo {new} >'{path}'; exit 1")),
        }
    }
}

fn user_lines(tree: &Tree) -> BTreeSet<&str> {
    tree.values().flat_map(|(_, text)| text.lines()).filter(|line| line.starts_with("user-")).collect()
}

/// Rewinds to each step in a random order, from the same end each time. `check` gets the trees then, at the end and now.
fn rewind_everywhere(seed: u64, user_edits: bool, check: impl Fn(&Tree, &Tree, &Tree, &Value)) {
    let project = Project::new();
    NAMES
        .iter()
        .for_each(|path| project.write(path, (0..12).map(|line| format!("{path}-{line}-\n")).collect::<String>()));
    let mut random = Rng::with_seed(seed);
    let player = Player { root: project.root.clone(), random: random.fork(), user_edits, trees: Vec::new(), count: 0 };
    let player = Arc::new(Mutex::new(player));
    let playing = player.clone();
    let server = Server::start(script![Step::with(move |_| playing.lock().unwrap().reply())]);
    let mut editor = project.serve_unasked(&server);
    while editor.view.all("tool").len() < 10 {
        editor.task("Go.");
    }
    let end = tree(&project.root);
    let trees = std::mem::take(&mut player.lock().unwrap().trees);
    let mut steps: Vec<_> = editor.view.all("tool").into_iter().map(rewind_to).zip(trees).collect();
    random.shuffle(&mut steps);
    for (target, then) in steps {
        eprintln!("seed {seed}: {target}");
        let report = editor.undo(&target);
        check(&then, &end, &tree(&project.root), &report);
        editor.undo(&item_target(editor.view.last("undo")));
        assert_eq!(tree(&project.root), end, "undoing the rewind");
    }
    assert_eq!(server.faults(), [""; 0]);
}

#[test]
fn a_rewind_to_any_step_restores_exactly_that_steps_tree() {
    seeds(4).for_each(|seed| rewind_everywhere(seed, false, |then, _, now, report| assert_eq!(now, then, "{report}")));
}

#[test]
fn a_rewind_to_any_step_loses_no_line_of_the_users() {
    for seed in seeds(4) {
        rewind_everywhere(seed, true, |then, end, now, report| {
            let lost: Vec<_> = user_lines(end).difference(&user_lines(now)).copied().collect();
            assert!(lost.is_empty(), "{lost:?} from {end:?} in {now:?}: {report}");
            if report["left"] == json!([]) {
                let not_the_users = |tree: &Tree| -> BTreeSet<String> {
                    let lines = tree.values().flat_map(|(_, text)| text.lines());
                    lines.filter(|line| !line.starts_with("user-")).map(str::to_owned).collect()
                };
                assert!(not_the_users(now).is_superset(&not_the_users(then)), "{then:?} became {now:?}: {report}");
            }
        });
    }
}
