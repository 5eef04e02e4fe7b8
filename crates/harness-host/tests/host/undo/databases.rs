//! A database's files go back together or not at all, and not while it is open.

use super::*;

/// Runs SQL from its argument, and with a second argument leaves without tidying up, as a killed app does.
const SQL: &str = "import os, sqlite3, sys\ndb = sqlite3.connect('dev.db', isolation_level=None)\n\
    db.executescript(sys.argv[1])\nif sys.argv[2:]: os._exit(0)\nprint(db.execute('select count(*) from t').fetchone()[0], flush=True)\n\
    sys.stdin.read()\ndb.close()\n";

fn with_an_insert(mode: &str, ending: &str) -> Project {
    let project = Project::with(&[("../sql.py", SQL)]);
    sh(&project, &format!("python3 ../sql.py 'pragma journal_mode={mode}; create table t(v)' {ending}"));
    let line = format!("python3 ../sql.py 'insert into t values(1); pragma wal_checkpoint' {ending}; touch other");
    project.run(script![command(&line), done()], &["--auto"]).exits(0);
    project
}

#[test]
fn a_database_that_is_open_waits_until_it_is_closed() {
    for mode in ["wal", "delete"] {
        let project = with_an_insert(mode, "");
        let mut app = Process::start(project.program("python3").args(["../sql.py", ""]));
        wait_until("the app to open the database", || app.lines_from(0) == "1\n");
        let preview = project.offline(&["revert", "--yes"]).exits(3).stdout;
        assert_has(preview, &["held back    dev.db: a program has dev.db open", "delete       other"]);
        app.finish("").exits(0);
        project.offline(&["revert", "--yes"]).exits(0);
        assert_eq!(sh(&project, "python3 ../sql.py ''"), "0\n");
    }
}

#[test]
fn a_database_does_not_go_back_under_a_newer_log() {
    let project = with_an_insert("wal", "");
    sh(&project, "python3 ../sql.py 'insert into t values(2)' killed");
    assert_has(project.offline(&["revert", "--yes"]).exits(3).stdout, &["belongs with dev.db-wal"]);
    assert_eq!(sh(&project, "python3 ../sql.py ''"), "2\n");
}

#[test]
fn naming_or_keeping_one_of_its_files_does_so_for_all() {
    for (flag, code, rows) in [("--file", 0, "0\n"), ("--keep", 3, "1\n")] {
        let project = with_an_insert("wal", "killed");
        project.offline(&["revert", "--yes", flag, "dev.db-wal"]).exits(code);
        assert_eq!(sh(&project, "python3 ../sql.py ''"), rows, "{flag}");
    }
}

#[test]
fn a_folder_that_is_one_database_goes_back_whole() {
    let project =
        after_commands("mkdir db; touch db/LOCK; echo 1 | tee db/CURRENT db/a", &["echo 2 | tee db/CURRENT db/a"]);
    project.write("db/CURRENT", "3\n");
    assert_has(project.offline(&["revert", "--yes"]).exits(3).stdout, &["db/a: it belongs with db/CURRENT"]);
    assert_eq!(project.read("db/a"), "2\n");
}
