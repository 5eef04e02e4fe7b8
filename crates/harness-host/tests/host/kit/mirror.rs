//! A front end's copy of a conversation: a snapshot, kept current by events.

use serde_json::Value;

#[derive(Default)]
pub struct Mirror {
    pub id: String,
    pub items: Vec<Value>,
    pub status: Value,
    seq: u64,
}

impl Mirror {
    pub fn of(snapshot: &Value) -> Self {
        Self {
            id: snapshot["conversation"].as_str().unwrap().to_owned(),
            items: snapshot["items"].as_array().unwrap().clone(),
            status: snapshot["status"].clone(),
            seq: snapshot["seq"].as_u64().unwrap(),
        }
    }

    pub fn apply(&mut self, event: &Value) {
        let seq = event["seq"].as_u64().unwrap();
        if event["conversation"] != self.id || seq <= self.seq {
            return;
        }
        assert_eq!(seq, self.seq + 1, "an event was lost");
        self.seq = seq;
        let position = |id: &Value| self.items.iter().rposition(|item| item["id"] == *id);
        match event["type"].as_str().unwrap() {
            "item" => match position(&event["item"]["id"]) {
                Some(known) => self.items[known] = event["item"].clone(),
                None => self.items.push(event["item"].clone()),
            },
            "delta" => {
                let known = position(&event["id"]).expect("a delta is for a known item");
                let field = if self.items[known]["kind"] == "tool" { "output" } else { "text" };
                let Value::String(text) = &mut self.items[known][field] else { panic!("no text for {event}") };
                text.push_str(event["text"].as_str().unwrap());
            }
            "remove" => self.items.retain(|item| item["id"] != event["id"]),
            "status" => self.status = event["status"].clone(),
            _ => {}
        }
    }

    /// The items of one kind, such as `tool` or `notice`.
    pub fn all(&self, kind: &str) -> Vec<&Value> {
        self.items.iter().filter(|item| item["kind"] == kind).collect()
    }

    #[track_caller]
    pub fn last(&self, kind: &str) -> &Value {
        self.all(kind).pop().unwrap_or_else(|| panic!("no {kind} in {:#?}", self.items))
    }

    /// The text of every notice, one a line.
    pub fn notices(&self) -> String {
        self.all("notice").iter().map(|notice| format!("{}\n", notice["text"].as_str().unwrap())).collect()
    }

    /// The card whose approval is waiting.
    pub fn asking(&self) -> Option<&Value> {
        self.items.iter().rfind(|item| item["approval"].is_object())
    }

    pub fn is_idle(&self) -> bool {
        self.status["activity"].is_null()
    }
}
