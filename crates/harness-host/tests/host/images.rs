//! Images in a message: which are taken, and why the others are not.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::kit::*;

#[test]
fn each_format_is_known_by_its_content_and_is_sent_again_after_a_restart() {
    let images: [(&str, &[u8]); 4] = [
        ("image/png", PNG),
        ("image/jpeg", b"\xff\xd8\xff\xe0\0\x10JFIF\0"),
        ("image/gif", b"GIF89a\x01\0\x01\0"),
        ("image/webp", b"RIFF\x1a\0\0\0WEBPVP8L"),
    ];
    for api in Api::ALL {
        let project = Project::new().speaking(api);
        let names = ["0.png", "1.png", "2.png", "3.png"];
        names.iter().zip(images).for_each(|(name, (_, bytes))| project.write(name, bytes));
        let first = project.run(script![done()], &names.map(|name| ["--image", name]).concat()).exits(0);
        for (media_type, bytes) in images {
            assert_has(first.requests[0].text(), &[media_type, &BASE64_STANDARD.encode(bytes)]);
        }
        project.write("0.png", "changed since");
        assert_extends(&project.run(script![done()], &["--continue"]).exits(0).requests[0], &first.requests[0]);
    }
}

#[test]
fn anything_else_is_refused_with_the_reason_before_a_request() {
    let project = Project::with(&[("drawing.svg", "<svg/>")]);
    project.write("ok.png", PNG);
    project.write("huge.png", [PNG, &vec![0; 6 << 20]].concat());
    for (names, cause) in [
        (&["drawing.svg"][..], "WebP"),
        (&["huge.png"], "5 MB"),
        (&["gone.png"], "gone.png"),
        (&["ok.png"; 9], "at most 8"),
    ] {
        let flags: Vec<_> = names.iter().flat_map(|name| ["--image", name]).collect();
        let run = project.run(script![done()], &flags).exits(2);
        assert_has(&run.stderr, &[cause]);
        assert!(run.requests.is_empty());
    }
}

#[test]
fn the_editor_gets_its_image_back_and_the_meter_counts_it() {
    let (project, server, base64) = (Project::new(), Server::start(script![done()]), BASE64_STANDARD.encode(PNG));
    let mut editor = project.serve(&server, json!({}));
    assert_has(editor.try_call("image/check", json!({"name": "a.pdf", "base64": "JVBERg=="})).unwrap_err(), &["a.pdf"]);
    editor.call_here("conversation/send", json!({"text": "", "images": [{"name": "shot.png", "base64": base64}]}));
    editor.settle();
    let image = editor.view.last("user")["images"][0].clone();
    assert_eq!(editor.call_here("image/get", json!({"image": image})), format!("data:image/png;base64,{base64}"));
    assert_eq!(editor.view.status["context"]["images"], 800);
}
