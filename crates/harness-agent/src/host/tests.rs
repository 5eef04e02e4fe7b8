//! What no front end can see: which conversations are in memory, and a session in another checkout.

use std::collections::BTreeSet;
use std::sync::Arc;

use harness_protocol::{Mode, Outcome, SettingLayers, UndoTarget};
use harness_testkit::{Answer, Server, script};
use serde_json::json;
use tempfile::TempDir;

use super::Host;
use crate::config::Config;
use crate::editor::FrontEnd;
use crate::home::Home;
use crate::prompt::Prompt;
use crate::session::Session;

/// The folders are the project, another checkout and the home.
fn start(folders: &[TempDir; 3], server: &Server) -> Arc<Host> {
    let user = json!({"baseUrl": server.url() + "/v1", "model": "scripted", "editPolicy": "auto"});
    let layers = SettingLayers { user: serde_json::from_value(user).unwrap(), ..SettingLayers::default() };
    let config = Config::new(&[folders[0].path().to_owned()], &layers, Default::default());
    let front_end = FrontEnd { events: Arc::new(drop), client: None, editor: None, keeps_sessions: true };
    Host::new(Home::at(folders[2].path().to_owned()), front_end, config)
}

async fn run_task(session: &Session) {
    let task = session.send(Prompt { text: "Go.".to_owned(), images: Vec::new() }).unwrap();
    assert_eq!(task.await.unwrap(), Outcome::Done);
}

#[tokio::test]
async fn idle_conversations_leave_memory_and_a_held_one_stays() {
    let (folders, server) =
        ([(); 3].map(|()| tempfile::tempdir().unwrap()), Server::start(script![Answer::text("Done.")]));
    let host = start(&folders, &server);
    let (held, mut others) = (host.open(None).await.unwrap(), Vec::new());
    run_task(&held).await;
    for round in 0..20 {
        let session = host.open(None).await.unwrap();
        if round % 2 == 0 {
            run_task(&session).await;
        }
        others.push(Arc::downgrade(&session.conversation));
    }
    assert_eq!(others.iter().filter(|conversation| conversation.strong_count() > 0).count(), 4);
    assert!(Arc::ptr_eq(&host.session(held.id()).await.unwrap().conversation, &held.conversation));
}

#[tokio::test]
async fn a_session_works_and_reverts_in_its_own_checkout_also_after_a_restart() {
    let folders = [(); 3].map(|()| tempfile::tempdir().unwrap());
    let write = |path| Answer::call("write_file", json!({"path": path, "content": "new"}));
    let server = Server::start(script![write("a"), Answer::text("Done."), write("b"), Answer::text("Done.")]);
    let names = |place: usize| {
        let entries = folders[place].path().read_dir().unwrap();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect::<BTreeSet<_>>()
    };
    let first = start(&folders, &server).begin_in_checkout(vec![folders[1].path().to_owned()]).unwrap();
    run_task(&first).await;

    let host = start(&folders, &server);
    assert_eq!(host.chats().list(None).await.unwrap()[0].id, first.id());
    let session = host.open(Some(first.id().to_owned())).await.unwrap();
    run_task(&session).await;
    assert_eq!((names(0).len(), Vec::from_iter(names(1))), (0, vec!["a".to_owned(), "b".to_owned()]));

    let (review, target) = (session.review(), UndoTarget::LastTask { absolute_path: None });
    review.undo(&target, &review.preview_undo(&target).await.unwrap().fingerprint, Vec::new()).await.unwrap();
    assert_eq!(Vec::from_iter(names(1)), ["a"]);
}

#[tokio::test]
async fn a_flags_mode_is_not_stored_by_way_of_a_plan() {
    let (folders, server) = ([(); 3].map(|()| tempfile::tempdir().unwrap()), Server::start(script![]));
    let first = start(&folders, &server).open(None).await.unwrap();
    first.choices().set_mode_for_run(Mode::Bypass);
    first.choices().set_mode(Some(Mode::Plan)).unwrap();
    let again = start(&folders, &server).open(Some(first.id().to_owned())).await.unwrap();
    assert_eq!(again.choices().permissions().unwrap().mode, Mode::Plan);
    again.conversation.update_state(|state| state.mode.end_planning()).unwrap();
    assert_eq!(again.choices().permissions().unwrap().mode, Mode::Ask);
}
