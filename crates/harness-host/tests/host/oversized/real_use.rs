//! The largest things that people really do fit both the limits and the cap.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

#[test]
fn a_ten_megabyte_argument_is_written() {
    let content = "A line, with [brackets] and \"quotes\", that is as long as lines are.\n".repeat(150_000);
    let call = json!({"name": "write_file", "arguments": json!({"path": "a", "content": content}).to_string()});
    let event =
        json!({"choices": [{"delta": {"tool_calls": [{"id": "a", "function": call}]}, "finish_reason": "stop"}]});
    let (project, server) = (Project::new(), Server::start(script![Response::events([event]), done()]));
    run_capped(&project, &server, &["run", "--auto", "Write."], 0);
    assert!(content.len() > 10_000_000 && project.read("a") == content);
}

#[test]
fn eight_images_of_the_largest_size_are_sent() {
    let (project, server) = (Project::new(), Server::start(script![done()]));
    let mut editor = serve_capped(&project, &server, json!({}));
    editor.patience *= 4;
    let image = |fill: u8| [PNG, &vec![fill; 5 * MIB - PNG.len()]].concat();
    let images: Vec<_> =
        (0..8).map(|fill| json!({"name": "a.png", "base64": BASE64_STANDARD.encode(image(fill))})).collect();
    editor.call_here("conversation/send", json!({"text": "Look.", "images": images}));
    editor.settle();
    let parts = server.requests()[0].body["messages"][1]["content"].as_array().unwrap().clone();
    assert_eq!(parts.iter().filter(|part| part["type"] == "image_url").count(), 8);
}

#[test]
fn five_thousand_steps_are_exported_and_imported() {
    let project = Project::with(&[("a", &filler(2000))]);
    project.run(script![read_call("a"), done()], &[]).exits(0);
    let log = project.saved_path("log.jsonl");
    let lines: Vec<Value> = std::fs::read_to_string(&log).unwrap().lines().map(|line| line.parse().unwrap()).collect();
    let step = lines.iter().position(|line| line["record"]["reply"].is_object()).unwrap();
    let steps = lines[step..step + 2].iter().cycle().take(10_000);
    let mut text = format!("{}\n", lines[0]);
    for (mut entry, id) in lines[1..step].iter().chain(steps).chain(&lines[step + 2..]).cloned().zip(1..) {
        entry["id"] = json!(id);
        if let Some(item) = entry.pointer_mut("/record/result/call/item") {
            *item = json!(format!("{}.0", id - 1));
        }
        text += &format!("{entry}\n");
    }
    std::fs::write(log, text).unwrap();

    let (other, server) = (Project::new(), Server::start(script![]));
    let file = other.root.join("../chat.json").display().to_string();
    run_capped(&project, &server, &["export", &file], 0);
    run_capped(&other, &server, &["import", &file], 0);
    assert_eq!(
        std::fs::read_to_string(other.saved_path("log.jsonl")).unwrap().matches(r#""status":"done""#).count(),
        5000
    );
}
