//! The host against a real llama.cpp server. `scripts/test-llama` sets that up and runs this.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use crate::kit::*;

const WINDOW: u64 = 2048;
const FACTS: &str = "The shop sells apples, pears and plums. It opens at nine and closes at five. Its owner wants a page \
that lists the prices, a form for orders, and a map that shows the way from the station. ";

fn start_llama(project: &Project) -> (Process, String) {
    let variable = |name| std::env::var(name).expect("scripts/test-llama sets this");
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut command = project.program(&variable("LLAMA_SERVER"));
    command.args(["--model", &variable("LLAMA_MODEL"), "--jinja", "--offline", "--threads", "1", "--parallel", "1"]);
    command.args(["--host", "127.0.0.1", "--port", &address.port().to_string(), "--ctx-size", &WINDOW.to_string()]);
    // So small a model would otherwise repeat itself until the output limit.
    let llama = Process::start(command.args(["--temp", "0", "--repeat-penalty", "1.3"]));
    wait_until("llama.cpp to load its model", || {
        let mut health = String::new();
        let asked = TcpStream::connect(address).and_then(|mut connection| {
            connection.write_all(b"GET /health HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\r\n")?;
            connection.read_to_string(&mut health)
        });
        asked.is_ok() && health.contains("200 OK")
    });
    (llama, format!("http://{address}"))
}

#[test]
#[ignore = "needs llama.cpp and a model: run scripts/test-llama"]
fn chat_cancel_window_discovery_and_compaction_work_on_every_api() {
    let home = Project::new();
    let (_llama, url) = start_llama(&home);
    for api in Api::ALL {
        let project = Project::new().speaking(api);
        // The model is too small for tools, and is thrown by context that it did not ask for.
        let settings = json!({
            "baseUrl": url, "defaultTools": [], "context.environment": false, "context.workspace": false,
            "compaction.keepLastMessages": 2,
        });
        let mut editor = project.serve(&Server::start(script![]), settings);
        editor.patience = Duration::from_secs(600);
        let described = editor.call("models/describe", json!({}));
        assert_eq!((&described["contextWindow"], &described["supportsTools"]), (&json!(WINDOW), &json!(false)));

        let end = editor.task(&format!("{}What is the capital of France? Answer in one word.", FACTS.repeat(8)));
        assert_eq!(end["outcome"], "done", "{}", editor.view.notices());
        assert_has(&editor.view.last("answer")["text"], &["Paris"]);
        assert!(end["usage"]["inputTokens"].as_u64() > Some(300), "{end}");
        assert_eq!(editor.view.status["context"]["window"], WINDOW);

        editor.send("Write a long story about a dragon.");
        editor.wait_until("the story to begin", |editor| editor.view.all("answer").len() == 2);
        editor.stop();
        assert_eq!(editor.view.last("taskEnd")["outcome"], "cancelled");

        editor.compact();
        let compaction = editor.view.last("compaction").clone();
        assert!(
            compaction["local"] == false && compaction["tokensAfter"].as_u64() < compaction["tokensBefore"].as_u64()
        );
        assert_eq!(editor.task("What is the capital of Italy? Answer in one word.")["outcome"], "done");
        println!("{api:?}: {compaction}\nthen: {}", editor.view.last("answer")["text"]);
    }
}
