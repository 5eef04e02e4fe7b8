//! `web_fetch`, against sites that each test starts on loopback.

use crate::kit::*;
use crate::media::{images_in, pdf, png, words};

const SECRET: &str = "n7Qw2LxV9rTb4KzP8mYc";
const BYPASS: &[&str] = &["--mode", "bypass"];

fn body(content_type: &str, bytes: impl Into<Vec<u8>>) -> Response {
    Response::chunks(200, content_type, [bytes.into()])
}

fn redirect(status: u16, target: &str) -> Response {
    Response::chunks(status, "text/plain", ["Moved"]).header("location", target)
}

fn site() -> Server {
    let guide = "<script>junk()</script><h1>Guide</h1><p>Use <code>frob()</code>, <a href='/next'>then</a>.</p>";
    Server::start(script![]).route("/guide", body("text/html", guide))
}

fn host(site: &Server) -> String {
    site.url().replace("http://", "")
}

fn fetch(site: &Server, path: &str) -> Answer {
    Answer::call("web_fetch", json!({"url": site.url() + path}))
}

fn hits(site: &Server) -> usize {
    site.other_requests().len()
}

fn rules(rules: Value) -> Project {
    Project::with(&[(".harness/permissions.json", &json!({"rules": rules}).to_string())])
}

#[test]
fn a_new_host_asks_once_even_in_plan_mode_and_gets_no_key() {
    let (project, site, other) = (Project::new().env("HARNESS_API_KEY", SECRET), site(), site());
    let calls = script![fetch(&site, "/guide"), fetch(&site, "/guide"), fetch(&other, "/guide"), done()];
    let run = project.run_typing("y\nn\n", calls, &["--mode", "plan"]);
    assert_has(&run.stderr, &[&format!("Fetch from {}\n{}/guide\n", host(&site), site.url())]);
    let page = format!("[lines 1-3 of 3]\n# Guide\n\nUse `frob()`, [then]({}/next).", site.url());
    assert_eq!(run.results()[..2], [page.as_str(); 2]);
    assert_eq!((hits(&site), other.connections()), (2, 0));
    assert_eq!(site.other_requests()[0].header("authorization"), None);
}

#[test]
fn another_agents_call_is_a_fetch_too() {
    let site = site();
    let call = Answer::call("WebFetch", json!({"url": site.url() + "/guide", "prompt": "What does it say?"}));
    assert_has(&Project::new().run(script![call, done()], BYPASS).results()[0], &["frob()"]);
}

#[test]
fn a_redirect_to_another_host_asks_again() {
    for status in [302, 307] {
        let (project, second) = (Project::new(), site());
        let first = site().route("/a", redirect(301, "b")).route("/b", redirect(status, &(second.url() + "/guide")));
        let refused = project.run_typing("y\nn\n", script![fetch(&first, "/a"), done()], &[]);
        assert_has(&refused.stderr, &[&format!("Follow a redirect to {}\n", host(&second))]);
        assert_eq!((hits(&first), second.connections()), (2, 0));
        let followed = project.run_typing("y\ny\n", script![fetch(&first, "/a"), done()], &[]).exits(0);
        assert_has(&followed.results()[0], &[&format!("[Redirected to {}/guide]", second.url()), "frob()"]);
    }
}

#[test]
fn always_allow_and_the_users_list_cover_one_host_in_later_runs() {
    let (project, kept, listed, other) = (Project::new(), site(), site(), site());
    let asked = project.run_typing("1\n", script![fetch(&kept, "/guide"), done()], &[]).exits(0);
    assert_has(&asked.stderr, &[&format!("1: always allow fetching from {}\n", host(&kept))]);
    let setting = format!("sandbox.allowedHosts={}", json!([host(&listed)]));
    let calls = script![fetch(&kept, "/guide"), fetch(&listed, "/guide"), fetch(&other, "/guide"), done()];
    project.run(calls, &["--mode", "no_ask", "--set", &setting]);
    assert_eq!([&kept, &listed, &other].map(hits), [2, 1, 0]);
}

#[test]
fn a_rule_holds_against_a_redirect_and_an_ask_rule_asks_each_time() {
    let (denied, watched) = (site(), site());
    let open = site().route("/out", redirect(302, &(denied.url() + "/guide")));
    let project = rules(json!([
        {"effect": "deny", "tool": "web", "host": host(&denied)},
        {"effect": "ask", "tool": "web_fetch", "host": host(&watched)},
    ]));
    let calls = script![fetch(&open, "/out"), fetch(&watched, "/guide"), fetch(&watched, "/guide"), done()];
    assert_has(&project.run_typing("y\nn\n", calls, BYPASS).results()[0], &["Denied by rule 1"]);
    assert_eq!([&open, &denied, &watched].map(hits), [1, 0, 1]);
    let wrong = rules(json!([{"effect": "deny", "tool": "web", "host": "https://docs.example"}]));
    assert_has(&wrong.run(script![done()], &[]).stderr, &["`host` takes a name"]);
}

#[cfg(unix)]
#[test]
fn a_hook_sees_the_address_of_a_redirect() {
    let hooks = json!({"hooks": {"PreToolUse": [{"matcher": "WebFetch", "hooks": [{"type": "command", "command": "! grep -q /guide || exit 2"}]}]}});
    let (project, site) =
        (Project::with(&[(".harness/hooks.json", &hooks.to_string())]), site().route("/a", redirect(302, "/guide")));
    let run = project.run(script![fetch(&site, "/a"), done()], &["--mode", "bypass", "--trust"]);
    assert_has(&run.results()[0], &["Refused"]);
    assert_eq!(hits(&site), 1);
}

#[test]
fn no_secret_and_no_mask_leaves_in_an_address() {
    let (project, site) = (Project::with(&[(".env", &format!("API_TOKEN={SECRET}\n"))]), site());
    let escaped: String = SECRET.bytes().map(|byte| format!("%{byte:02x}")).collect();
    for leak in [SECRET, &escaped, "[masked-secret:5c1f09ab]", "%5Bmasked-secret%3A5c1f09ab%5D"] {
        let run = project.run(script![fetch(&site, &format!("/guide?q={leak}")), done()], BYPASS);
        assert_has(&run.results()[0], &["holds a secret"]);
    }
    assert_eq!(site.connections(), 0);
    let site = site.route("/echo", body("text/plain", format!("It is {SECRET}.")));
    assert_has(
        &project.run(script![fetch(&site, "/echo?page=2&key=title"), done()], BYPASS).results()[0],
        &["It is [masked"],
    );
}

#[test]
fn a_long_page_comes_in_pages_and_is_kept_whole() {
    let long: String = (1..=4000).map(|number| format!("<p>Paragraph number {number} of the manual.</p>")).collect();
    let site = site().route("/long", body("text/html", long));
    let url = site.url() + "/long";
    let after = |request: &Recorded, start: &str| {
        request.tool_results()[0].split_once(start).unwrap().1.split(']').next().unwrap().to_owned()
    };
    let next = Step::with(move |request| {
        Answer::call("web_fetch", json!({"url": url, "start_line": after(request, "start_line=")}))
    });
    let last = Step::with(move |request| {
        Answer::call("search_text", json!({"path": after(request, "is at "), "query": "4000"}))
    });
    let results = Project::new().run(script![fetch(&site, "/long"), next, last, done()], BYPASS).exits(0).results();
    let shown = results[0].matches("Paragraph").count();
    assert!(shown < 2000 && results[1].contains(&format!("number {} of", shown + 1)));
    assert_lacks(&results[1], &[&format!("number {shown} of")]);
    assert_has(&results[2], &["number 4000 of"]);
}

#[test]
fn each_kind_of_answer_is_shown_or_fails_with_its_cause() {
    let cases = [
        (body("text/html", &b"<meta charset=windows-1252><p>caf\xe9"[..]), "café"),
        (body("text/plain; charset=ISO-8859-1", &b"<p>caf\xe9"[..]), "<p>café"),
        (body("application/pdf", pdf(&[&words("Terms apply")])), "Terms apply"),
        (body("image/png", png(5, 3)), "[Image, 5x3]"),
        (body("text/html", format!("<p>Shallow</p>{}", "<span>".repeat(20_000))), "Shallow"),
        (body("text/html", "<script>draw()</script>"), "scripts are not run"),
        (body("application/zip", &b"PK\x03\x04\0\0"[..]), "is binary (application/zip, 6 bytes)"),
        (body("image/png", PNG), "it is damaged"),
        (Response::chunks(200, "text/plain", vec![vec![b'x'; 1 << 20]; 17]), "limit of 16 MiB"),
        (Response::chunks(404, "text/html", ["<h1>No such page</h1>"]), "status 404.\n# No such page"),
        (Response::hang_up(), "could not be fetched"),
        (redirect(302, "/it"), "more than 10 times"),
        (redirect(302, "file:///notes.txt"), "only http and https"),
    ];
    for (response, expected) in cases {
        let site = site().route("/it", response);
        let run = Project::new().run(script![fetch(&site, "/it"), done()], BYPASS).exits(0);
        assert_has(&run.results()[0], &[expected]);
        assert_eq!(images_in(&run.requests[1]).len(), usize::from(expected.starts_with("[Image")));
    }
}

#[test]
fn the_editor_gets_a_card_of_its_own_and_stop_ends_a_page_that_stalls() {
    let gate = Gate::default();
    let site = site().route("/slow", Response::chunks(200, "text/plain", ["a", "b"]).held_after(1, &gate));
    let (project, server) = (Project::new(), Server::start(script![fetch(&site, "/slow")]));
    let mut editor = project.serve(&server, json!({}));
    editor.send("Go.");
    let card = editor.decide(json!({"kind": "approve"}));
    let proposal = json!({"kind": "fetch", "url": site.url() + "/slow", "host": host(&site), "isRedirect": false});
    assert_eq!((&card["category"], &card["approval"]["proposal"]), (&json!("fetch"), &proposal));
    gate.wait_until_reached();
    editor.stop();
    assert_eq!(editor.view.last("tool")["status"], "cancelled");
}

#[test]
fn a_secret_in_a_page_is_masked_although_markdown_escapes_it() {
    let project = Project::with(&[(".env", "API_TOKEN=Zx9_kQ2mP7*vL4nR8\n")]);
    let site = site().route("/debug", body("text/html", "<p>It is Zx9_kQ2mP7*vL4nR8.</p>"));
    let result = project.run(script![fetch(&site, "/debug"), done()], BYPASS).results().remove(0);
    assert_has(&result, &["It is [masked"]);
    assert_lacks(&result, &["kQ2mP7"]);
}

#[test]
fn nothing_is_fetched_where_the_network_is_switched_off() {
    let site = site();
    let run =
        Project::new().run(script![fetch(&site, "/guide"), done()], &["--auto", "--set", "sandbox.network=false"]);
    assert!(!run.requests[0].tool_names().contains(&"web_fetch") && site.connections() == 0);
}
