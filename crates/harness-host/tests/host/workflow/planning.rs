//! Leaving plan mode, and what the user then has granted.

use super::*;

fn plan_then_write() -> Vec<Step> {
    script![finish_plan(), write_call("a.txt", "a"), done()]
}

#[test]
fn an_approved_plan_leads_to_the_mode_that_the_user_had_before() {
    for (choices, expected) in [
        (&["plan"][..], "ask"),
        (&["accept_edits", "plan", "plan"], "accept_edits"),
        (&["bypass", "no_ask", "plan"], "no_ask"),
    ] {
        let (project, server) = (Project::new(), Server::start(script![finish_plan(), done()]));
        let mut editor = project.serve(&server, json!({}));
        choices.iter().for_each(|mode| drop(editor.call("permissions/setMode", json!({"mode": mode}))));
        editor.send("Plan.");
        editor.decide(json!({"kind": "approve"}));
        editor.settle();
        assert_eq!(editor.view.status["mode"], expected);
        assert_eq!(editor.call("permissions/describe", json!({}))["mode"], expected);
    }
}

#[test]
fn approving_a_plan_approves_no_write() {
    for (typed, approval) in [("y\n", "planApproval=ask"), ("", "planApproval=skip")] {
        let project = Project::new();
        let run = project.run_typing(typed, plan_then_write(), &["--mode", "plan", "--set", approval]).exits(0);
        assert_has(&run.stderr, &["Apply?"]);
        assert!(!project.root.join("a.txt").exists());
    }
}

#[test]
fn a_message_asks_for_changes_and_plan_mode_goes_on() {
    let (project, server) = (Project::new(), Server::start(plan_then_write()));
    let mut editor = project.serve(&server, json!({"editPolicy": "auto"}));
    editor.call("permissions/setMode", json!({"mode": "plan"}));
    editor.send("Plan.");
    editor.question();
    editor.task("Make it shorter.");
    assert_has(&server.requests()[1].tool_results()[0], &["Still in plan mode", "Make it shorter."]);
    assert!(!project.root.join("a.txt").exists());
}

#[test]
fn an_agent_file_may_end_its_own_planning_but_not_the_users() {
    let project = Project::with(&[(AGENT, &agent("mode: {initial: plan, planApproval: skip}"))]);
    let flags = |mode| ["--agent", "helper", "--set", "editPolicy=auto", "--mode", mode];
    assert_has(&project.run(plan_then_write(), &flags("plan")).exits(0).stderr, &["Carry out this plan?"]);
    assert!(!project.root.join("a.txt").exists());
    assert_has(&project.run(plan_then_write(), &flags("ask")).exits(0).results()[0], &["Plan mode is over"]);
    assert_eq!(project.read("a.txt"), "a");
}

#[test]
fn workspace_settings_cannot_skip_the_approval_of_a_plan() {
    let (project, server) = (Project::new(), Server::start(plan_then_write()));
    let mut editor = project.serve(&server, json!({}));
    let mut configuration = project.configuration(&server, json!({"editPolicy": "auto"}));
    configuration["settings"]["workspace"] = json!({"planApproval": "skip"});
    editor.call("configure", configuration);
    editor.call("permissions/setMode", json!({"mode": "plan"}));
    editor.send("Plan.");
    assert_eq!(editor.question()["approval"]["proposal"]["kind"], "plan");
}
