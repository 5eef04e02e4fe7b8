//! Skills: what is found, what the model is sent, and how scripts run.

use super::*;

fn load(name: &str) -> Answer {
    Answer::call("load_skill", json!({"name": name}))
}

#[test]
fn only_the_description_is_sent_until_the_skill_is_loaded_and_the_body_only_once() {
    let project = Project::with(&[SKILL, (".agents/skills/greet/words.md", "Hello, sailor.")]);
    let reads = ["skill://greet/words.md", "skill://greet/../../../secret.txt"].map(read_call);
    project.write("secret.txt", "Not the skill's.");
    let [inside, outside] = reads;
    let run = project.run(script![load("greet"), load("greet"), inside, outside, load("wave"), done()], &[]).exits(0);
    assert_has(run.requests[0].text(), &["- greet: Use when: greeting"]);
    assert_lacks(run.requests[0].text(), &["ahoy", "run_skill_script"]);
    let sent = run.requests.last().unwrap().text();
    assert_eq!(sent.matches("Always say ahoy.").count(), 1);
    assert_has(&sent, &["Hello, sailor.", "The skills are: greet."]);
    assert_lacks(&sent, &["Not the skill's."]);
}

#[test]
fn a_slash_command_loads_a_skill_unless_it_is_switched_off() {
    for disabled in [false, true] {
        let (project, server) = (Project::with(&[SKILL]), Server::start(script![done()]));
        let mut editor =
            project.serve(&server, json!({"skills.disabled": if disabled { vec!["greet"] } else { vec![] }}));
        assert_eq!(editor.call("skills/list", json!({}))[0]["enabled"], !disabled);
        editor.task("/greet the crew");
        let request = &server.requests()[0];
        assert_eq!(request.text().contains("ahoy"), !disabled);
        assert_eq!(request.tool_names().contains(&"load_skill"), !disabled);
    }
}

#[test]
fn the_projects_skill_wins_and_a_flawed_one_is_named_without_hiding_the_rest() {
    let project = Project::with(&[
        (SKILL.0, &format!("\u{feff}{}", SKILL.1.replace('\n', "\r\n"))),
        (".agents/skills/SKILL.md", "A stray file."),
        (".claude/skills/bare/SKILL.md", "No front matter."),
        ("../user/.claude/skills/greet/SKILL.md", "---\ndescription: The user's greeting\n---\n"),
        (
            "../user/.claude/skills/group/pdf/SKILL.md",
            "---\nname: PDF / Forms\ndescription: >\n  Fills\n  forms\n---\n",
        ),
    ]);
    let run = project.run(script![done()], &[]).exits(0);
    assert_has(run.requests[0].text(), &["- greet: Use when: greeting\n- pdf-forms: Fills forms\n"]);
    assert_has(&run.stderr, &["A skill was skipped.", "bare", "`PDF / Forms` goes by `pdf-forms`"]);
}

#[cfg(unix)]
#[test]
fn a_script_is_asked_about_like_a_command_and_its_arguments_stay_text() {
    let project = Project::with(&[
        SKILL,
        (".agents/skills/greet/old/say.sh", "echo wrong > said"),
        (".agents/skills/greet/say.sh", "printf %s \"$1\" > said"),
    ]);
    let call = json!({"skill": "greet", "script": "say.sh", "args": ["it's $(echo code)"]});
    let script = || script![Answer::call("run_skill_script", call.clone()), done()];
    for (typed, mode) in [("n\n", "accept_edits"), ("y\n", "plan")] {
        project.run_typing(typed, script(), &["--mode", mode]).exits(0);
        assert!(!project.root.join("said").exists());
    }
    assert_has(&project.run_typing("y\n", script(), &[]).exits(0).stderr, &["$ bash ./.agents/skills/greet/say.sh"]);
    assert_eq!(project.read("said"), "it's $(echo code)");
}
