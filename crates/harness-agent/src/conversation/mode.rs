//! A conversation's mode: what the user chose, and what applies where they chose nothing.

use harness_protocol::{Mode, ModeOrigin};
use serde::{Deserialize, Serialize};

/// Its JSON is a stored format: see `docs/storage.md`.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ModeChoice {
    /// The mode outside planning, and so never `plan`. `None` follows the rules file.
    working: Option<Mode>,
    /// `None` until it is settled, which lets an agent file or a rules file begin with a plan.
    planning: Option<bool>,
}

/// What the project's files ask for.
#[derive(Debug, Default, Clone, Copy)]
pub(crate) struct ModeDefaults {
    pub of_rules: Option<Mode>,
    pub agent_plans_first: bool,
}

impl ModeChoice {
    pub fn new(last_choice: Option<Mode>) -> Self {
        Self { working: last_choice, planning: None }
    }

    /// For a conversation of which only the log is stored. A log may come from anywhere, so it only makes this stricter.
    pub fn limited_by_log(self, logged: Option<Mode>) -> Self {
        const STRICTEST_FIRST: [Mode; 4] = [Mode::NoAsk, Mode::Ask, Mode::AcceptEdits, Mode::Bypass];
        let stricter = |own| STRICTEST_FIRST.into_iter().find(|&mode| mode == own || Some(mode) == logged);
        let planning = logged.map(|mode| mode == Mode::Plan).max(self.planning);
        Self { working: self.working.and_then(stricter), planning }
    }

    pub fn resolve(self, defaults: ModeDefaults) -> (Mode, ModeOrigin) {
        let of_rules = defaults.of_rules.filter(|&mode| mode != Mode::Plan || self.planning.is_none());
        match (self.planning, self.working, of_rules) {
            (Some(true), ..) => (Mode::Plan, ModeOrigin::Remembered),
            (None, ..) if defaults.agent_plans_first => (Mode::Plan, ModeOrigin::AgentFile),
            (_, Some(mode), _) => (mode, ModeOrigin::Remembered),
            (_, _, Some(mode)) => (mode, ModeOrigin::Project),
            _ => (Mode::Ask, ModeOrigin::Default),
        }
    }

    /// `None` goes back to what the project's files ask for.
    pub fn choose(&mut self, mode: Option<Mode>) {
        match mode {
            Some(Mode::Plan) => self.planning = Some(true),
            working => *self = Self { working, planning: working.map(|_| false) },
        }
    }

    /// Unlike a choice, a flag leaves an agent file to plan first.
    pub fn with_flag(self, mode: Mode) -> Self {
        match mode {
            Mode::Plan => Self { planning: Some(true), ..self },
            _ => Self { working: Some(mode), planning: self.planning.map(|_| false) },
        }
    }

    /// Leaves the user's own last mode, and so never grants more than they did.
    pub fn end_planning(&mut self) {
        self.planning = Some(false);
    }

    pub fn has_ended_planning(self) -> bool {
        self.planning == Some(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODES: [Mode; 5] = [Mode::Ask, Mode::AcceptEdits, Mode::Plan, Mode::NoAsk, Mode::Bypass];

    #[test]
    fn a_finished_plan_leads_to_the_last_other_choice_whatever_the_files_ask_for() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let defaults = ModeDefaults { of_rules: random.choice(MODES), agent_plans_first: random.bool() };
            let (mut choice, mut last) = (ModeChoice::default(), defaults.of_rules.filter(|&it| it != Mode::Plan));
            for mode in (0..random.usize(..5)).filter_map(|_| random.choice(MODES)) {
                choice.choose(Some(mode));
                assert_eq!(choice.resolve(defaults).0, mode, "seed {seed}");
                last = Some(mode).filter(|&it| it != Mode::Plan).or(last);
            }
            choice.end_planning();
            assert_eq!(choice.resolve(defaults).0, last.unwrap_or(Mode::Ask), "seed {seed}");
        }
    }

    #[test]
    fn a_log_alone_keeps_a_plan_and_grants_nothing() {
        let mode = |logged, last| ModeChoice::new(last).limited_by_log(Some(logged)).resolve(ModeDefaults::default()).0;
        assert_eq!(mode(Mode::Plan, Some(Mode::Bypass)), Mode::Plan);
        assert_eq!(mode(Mode::Bypass, None), Mode::Ask);
        assert_eq!(mode(Mode::Ask, Some(Mode::Bypass)), Mode::Ask);
        assert_eq!(mode(Mode::AcceptEdits, Some(Mode::AcceptEdits)), Mode::AcceptEdits);
    }
}
