//! Collection goes on beside a log that cannot be read, and takes nothing that the log may need.

use std::time::{Duration, SystemTime};

use super::*;

/// Lets two days pass for the store, and runs a task, after which it is collected.
fn collect_later(project: &Project) {
    let store = project.saved_path("blobs");
    for file in project.saved_files().iter().filter(|file| file.starts_with(&store)) {
        let long_ago = SystemTime::now() - Duration::from_secs(2 * 24 * 60 * 60);
        std::fs::File::open(file).unwrap().set_modified(long_ago).unwrap();
    }
    project.run(script![done()], &[]).exits(0);
}

fn is_stored(project: &Project, content: &str) -> bool {
    project.saved_files().iter().any(|file| std::fs::read(file).unwrap() == content.as_bytes())
}

/// Stores `content` for a conversation of its own, and returns that conversation's log.
fn write_in_new_conversation(project: &Project, name: &str, content: &str) -> std::path::PathBuf {
    let before = project.saved_files();
    project.run(script![write_call(name, content), done()], &["--auto"]).exits(0);
    project.saved_files().into_iter().find(|file| file.ends_with("log.jsonl") && !before.contains(file)).unwrap()
}

#[test]
fn an_unreadable_log_keeps_what_it_may_need_and_nothing_later() {
    for spoiled in ["{\"format\":1}\ndamaged\n", "{\"format\":99}\n"] {
        let project = Project::new();
        let log = write_in_new_conversation(&project, "a", "needed");
        let sound = std::fs::read(&log).unwrap();
        std::fs::write(&log, spoiled).unwrap();
        collect_later(&project);

        std::fs::remove_file(write_in_new_conversation(&project, "b", "garbage")).unwrap();
        assert!(is_stored(&project, "garbage"));
        collect_later(&project);
        assert_eq!([is_stored(&project, "needed"), is_stored(&project, "garbage")], [true, false]);

        // A newer release has gone on with the conversation.
        std::fs::remove_file(write_in_new_conversation(&project, "c", "perhaps needed")).unwrap();
        std::fs::write(&log, spoiled.repeat(2)).unwrap();
        collect_later(&project);
        assert!(is_stored(&project, "perhaps needed"));

        std::fs::write(&log, sound).unwrap();
        collect_later(&project);
        assert!(!is_stored(&project, "perhaps needed"));
        let id = log.parent().unwrap().file_name().unwrap().to_str().unwrap();
        project.offline(&["revert", "--yes", "--resume", id]).exits(0);
        assert!(!project.root.join("a").exists());
    }
}
