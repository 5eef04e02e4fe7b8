//! Separating `<think>` text from the answer, for servers that leave it in the content.

use crate::draft::Draft;

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

/// A Chat Completions reply's one reasoning block and one text block.
#[derive(Default)]
pub(crate) struct ThinkSplitter {
    reasoning: Option<usize>,
    text: Option<usize>,
    state: ThinkState,
    /// Content that may yet turn out to be part of a tag.
    held: String,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum ThinkState {
    #[default]
    Start,
    Thinking,
    AfterThinking,
    /// Shown as the answer. A template may have written the opener itself, and then a closer is still to come.
    Unsure,
    Answer,
}

impl ThinkSplitter {
    pub fn reasoning(&mut self, draft: &mut Draft<'_>) -> usize {
        *self.reasoning.get_or_insert_with(|| draft.open_reasoning())
    }

    pub fn think(&mut self, piece: &str, draft: &mut Draft<'_>) {
        if !piece.is_empty() {
            let position = self.reasoning(draft);
            draft.append(position, piece);
        }
    }

    fn answer(&mut self, piece: &str, draft: &mut Draft<'_>) -> usize {
        let position = *self.text.get_or_insert_with(|| draft.open_text());
        draft.append(position, piece);
        position
    }

    pub fn content(&mut self, piece: &str, draft: &mut Draft<'_>) {
        match self.state {
            _ if piece.is_empty() => {}
            ThinkState::Start => self.start(piece, draft),
            ThinkState::Thinking => self.thinking(piece, draft),
            ThinkState::AfterThinking if piece.trim_start().is_empty() => {}
            ThinkState::AfterThinking => {
                self.state = ThinkState::Answer;
                self.answer(piece.trim_start(), draft);
            }
            ThinkState::Unsure if self.reasoning.is_none() => self.unsure(piece, draft),
            ThinkState::Unsure | ThinkState::Answer => drop(self.answer(piece, draft)),
        }
    }

    /// Releases what was held back, at the end of the reply.
    pub fn flush(&mut self, draft: &mut Draft<'_>) {
        let held = std::mem::take(&mut self.held);
        if self.state == ThinkState::Thinking {
            self.think(&held, draft);
        } else if !held.trim().is_empty() {
            self.answer(&held, draft);
        }
    }

    fn start(&mut self, piece: &str, draft: &mut Draft<'_>) {
        // A long run of blank space is passed on, so that it is not scanned again for every piece.
        const LONGEST_HOLD: usize = 64;
        self.held.push_str(piece);
        let start = self.held.trim_start();
        if start.len() < OPEN.len() && OPEN.starts_with(start) && self.held.len() < LONGEST_HOLD {
            return;
        }
        let held = std::mem::take(&mut self.held);
        let thought = held.trim_start().strip_prefix(OPEN);
        self.state = if thought.is_some() { ThinkState::Thinking } else { ThinkState::Unsure };
        self.content(thought.unwrap_or(&held), draft);
    }

    fn thinking(&mut self, piece: &str, draft: &mut Draft<'_>) {
        let text = std::mem::take(&mut self.held) + piece;
        if let Some((thought, rest)) = text.split_once(CLOSE) {
            self.think(thought, draft);
            self.state = ThinkState::AfterThinking;
            return self.content(rest, draft);
        }
        let end = text.rfind('<').filter(|&at| CLOSE.starts_with(&text[at..])).unwrap_or(text.len());
        self.think(&text[..end], draft);
        self.held.push_str(&text[end..]);
    }

    fn unsure(&mut self, piece: &str, draft: &mut Draft<'_>) {
        let position = self.answer(piece, draft);
        if !piece.contains('>') {
            return;
        }
        let text = draft.written(position);
        let from = text.floor_char_boundary((text.len() - piece.len()).saturating_sub(CLOSE.len()));
        let Some(at) = text[from..].find(CLOSE) else { return };
        let before = &text[..from + at];
        // An answer that talks about the tag quotes it, puts it in code, or has shown its opener.
        if before.ends_with(['"', '\'', ' ']) || before.matches('`').count() % 2 == 1 || before.contains(OPEN) {
            self.state = ThinkState::Answer;
            return;
        }
        let text = text.to_owned();
        draft.retract(position);
        (self.text, self.state) = (None, ThinkState::Thinking);
        self.thinking(&text, draft);
    }
}
