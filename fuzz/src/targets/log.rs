//! A log opens or is refused by name. Either way its whole lines stay, and what opens can be used.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use harness_agent::{Config, FrontEnd, Home, Host};
use harness_protocol::{ExportFormat, Item, ItemBody, SettingLayers, UndoTarget};
use serde_json::Value;
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::{Target, fixture, random_for, runtime};

pub const TARGET: Target = Target { name: "log", seeds, check };

const ID: &str = "3956a68554c5";

/// The records that the sample lacks.
const MORE: &str = r#"{"id":40,"at":1,"record":{"task":{"text":"Again."}}}
{"id":41,"at":2,"record":{"message":{"text":"And this."}}}
{"id":42,"at":3,"record":"withdrawn"}
{"id":43,"at":4,"record":{"nudge":{"text":"Go on."}}}
{"id":44,"at":5,"record":{"collapse":{"before":2}}}
{"id":45,"at":6,"record":{"summary":{"before":1,"text":"Short.","local":true,"tokens_before":9,"tokens_after":1}}}
{"id":46,"at":7,"record":{"mode":"plan"}}
{"id":47,"at":8,"record":"suspended"}
{"id":48,"at":9,"record":"resumed"}
{"id":49,"at":9,"record":{"rewind":{"before":46}}}
{"id":50,"at":9,"record":"reasoning_stripped"}
{"id":51,"at":9,"record":{"title":"A title"}}
"#;

/// The sample, and each stretch of it as a crash might have left it.
fn seeds() -> Vec<String> {
    let sample = fixture(&format!("harness-host/tests/samples/1/store/conversations/{ID}/log.jsonl")) + MORE;
    let lines: Vec<_> = sample.split_inclusive('\n').collect();
    let stretches = lines[2..].windows(6).map(|stretch| lines[..2].concat() + &stretch.concat() + "{\"id\":");
    stretches.chain([sample.clone()]).collect()
}

fn check(input: &[u8]) {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(runtime);
    let scratch = TempDir::new().unwrap();
    RUNTIME.block_on(check_in(&dunce::canonicalize(scratch.path()).unwrap(), input));
}

fn start(scratch: &Path) -> Arc<Host> {
    let config = Config::new(&[scratch.join("project")], &SettingLayers::default(), Default::default());
    Host::new(
        Home::at(scratch.join("home")),
        FrontEnd { events: Arc::new(drop), client: None, editor: None, keeps_sessions: false },
        config,
    )
}

async fn open(scratch: &Path, id: &str) -> Result<(Arc<Host>, Vec<Item>), String> {
    let host = start(scratch);
    let snapshot = host.open(Some(id.to_owned())).await.map_err(|error| error.to_string())?.snapshot();
    Ok((host, snapshot.items))
}

async fn check_in(scratch: &Path, input: &[u8]) {
    std::fs::create_dir(scratch.join("project")).unwrap();
    std::fs::write(scratch.join("project/a.txt"), "new\n").unwrap();
    let log = start(scratch).chats().folder().unwrap().join(ID).join("log.jsonl");
    std::fs::create_dir_all(log.parent().unwrap()).unwrap();
    let root = serde_json::to_string(&scratch.join("project")).unwrap();
    let bytes = match str::from_utf8(input) {
        Ok(text) => text.replace("\"/project", root.trim_end_matches('"')).into_bytes(),
        Err(_) => input.to_vec(),
    };
    let whole_lines = &bytes[..bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1)];

    std::fs::write(&log, &bytes).unwrap();
    let (host, items) = match open(scratch, ID).await {
        Ok(opened) => opened,
        Err(refusal) => {
            assert!(refusal.contains("log.jsonl"), "{refusal}");
            assert!(std::fs::read(&log).unwrap() == bytes, "a refused log stays as it is");
            return assert_eq!(start(scratch).chats().list(None).await.unwrap().len(), 1, "it can still be deleted");
        }
    };
    assert!(std::fs::read(&log).unwrap().starts_with(whole_lines), "recovery only appends");
    assert_eq!(open(scratch, ID).await.unwrap().1, items, "it opens the same again");
    if whole_lines != bytes {
        std::fs::write(&log, whole_lines).unwrap();
        assert_eq!(open(scratch, ID).await.unwrap().1, items, "a torn last line changes nothing");
    }
    check_export(&host, has_unique_ids(whole_lines).then_some(&items), scratch.join("export.json")).await;
    if let Some(item) = random_for(input).choice(&items) {
        check_going_back(&host, &item.id, scratch).await;
    }
}

/// An entry that repeats an id takes the earlier one's place in the transcript. No host writes one.
fn has_unique_ids(log: &[u8]) -> bool {
    let (entries, mut ids) = (serde_json::Deserializer::from_slice(log).into_iter::<Value>(), HashSet::new());
    entries.skip(1).all(|entry| entry.is_ok_and(|entry| ids.insert(entry["id"].as_u64())))
}

async fn check_export(host: &Host, items: Option<&[Item]>, file: PathBuf) {
    let said = |items: &[Item]| -> Vec<_> {
        let is_said = |body: &&ItemBody| matches!(body, ItemBody::User { .. } | ItemBody::Answer { .. });
        items.iter().map(|item| &item.body).filter(is_said).cloned().collect()
    };
    host.chats().export(ID, ExportFormat::Markdown).await.unwrap().write_to(&mut std::io::sink()).unwrap();
    host.chats().export(ID, ExportFormat::Json).await.unwrap().save_as(file.clone()).await.unwrap();
    match (host.chats().import(file).await, items) {
        (Ok(id), Some(items)) => assert_eq!(said(&host.open(Some(id)).await.unwrap().snapshot().items), said(items)),
        (Ok(_), None) => {}
        (Err(refusal), _) => {
            assert!(["entry id", "no messages"].iter().any(|it| refusal.notice.text.contains(it)), "{refusal}")
        }
    }
}

/// A damaged log may make these refuse, but not panic.
async fn check_going_back(host: &Host, item: &str, scratch: &Path) {
    let step = UndoTarget::Item { item: item.to_owned(), absolute_path: None, hunk: None };
    let rewind = UndoTarget::Rewind { item: item.to_owned(), files: true, conversation: true };
    for target in [step, rewind, UndoTarget::LastTask { absolute_path: None }] {
        let _ = host.session(ID).await.unwrap().review().preview_undo(&target).await;
    }
    if let Ok(fork) = host.chats().fork(ID, Some(item)).await {
        open(scratch, &fork).await.unwrap();
    }
}
